// A browser remembers how far a window is scrolled, but not its panes or what is unfolded in them.
// This keeps both in each entry of the history, for Back, Forward and reloading.
"use strict";

history.scrollRestoration = "manual";

document.addEventListener("DOMContentLoaded", () => {
  const panes = [...document.querySelectorAll("main, aside")];
  const folds = [...document.querySelectorAll("details")];
  const topOf = (element) => element.getBoundingClientRect().top;
  let saving = 0;
  let settling = 0;

  // Blocks that are out of sight may have only a guessed height, so a place is a block and a
  // distance into it.
  function placeIn(pane) {
    const top = topOf(pane);
    const blocks = [...pane.children];
    const block = blocks.findIndex((child) => child.getBoundingClientRect().bottom > top);
    return block < 0 ? null : { block, distance: top - topOf(blocks[block]) };
  }

  function scrollTo(pane, place) {
    const block = place && pane.children[place.block];
    if (!block) return;
    block.style.contentVisibility = "visible";
    pane.scrollTop += topOf(block) - topOf(pane) + place.distance;
  }

  function save() {
    clearTimeout(saving);
    const open = folds.flatMap((fold, number) => (fold.open ? [number] : []));
    history.replaceState({ places: panes.map(placeIn), open }, "");
  }

  // Browsers limit how often the history may change.
  function saveSoon() {
    clearTimeout(saving);
    saving = setTimeout(save, 150);
  }

  // Scrolling brings blocks into sight, whose real heights then move what follows them.
  function settle(scroll, frames = 4) {
    cancelAnimationFrame(settling);
    scroll();
    if (frames > 0) settling = requestAnimationFrame(() => settle(scroll, frames - 1));
  }

  function restore({ places, open }) {
    const opened = new Set(open);
    folds.forEach((fold, number) => (fold.open = opened.has(number)));
    settle(() => panes.forEach((pane, number) => scrollTo(pane, places[number])));
  }

  function reveal(target) {
    for (let at = target; at; at = at.parentElement) {
      if (at instanceof HTMLDetailsElement) at.open = true;
    }
    settle(() => target.scrollIntoView());
  }

  function arrive() {
    const target = document.getElementById(location.hash.slice(1));
    if (history.state?.places) restore(history.state);
    else if (target) reveal(target);
  }

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href]");
    if (!link) return;
    cancelAnimationFrame(settling);
    // A link to where the page already is makes no new entry, and keeps the old one's state.
    if (link.hash === location.hash) history.replaceState(null, "");
    else save();
  });
  document.addEventListener("scroll", saveSoon, true);
  document.addEventListener("toggle", saveSoon, true);
  window.addEventListener("beforeunload", save);
  window.addEventListener("popstate", arrive);

  // The browser goes to the address's anchor until the page has loaded.
  const first = history.state;
  window.addEventListener("load", () => {
    if (first?.places) return restore(first);
    // The code says more than the declarations before it.
    const code = document.querySelector(".line.function");
    if (code) reveal(code);
    arrive();
  });
});
