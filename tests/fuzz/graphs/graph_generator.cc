#include "tests/fuzz/graphs/graph_generator.h"

#include <algorithm>
#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "qptr/dominators.h"
#include "qptr/graph.h"
#include "tests/fuzz/programs/choices.h"

namespace qptr::fuzz {
namespace {

using absl::StrAppend;
using absl::StrCat;
using absl::SubstituteAndAppend;
using ir::Node;

constexpr char kFunctions[] = R"(%note = OpFunction %void None %note_type
%noted = OpFunctionParameter %uint
%note_entry = OpLabel
%note_id = OpLoad %uint %index
%start = OpIMul %uint %note_id %trace_words
%length_at = OpAccessChain %word_ptr %trace %n0 %start
%length = OpLoad %uint %length_at
%longer = OpIAdd %uint %length %n1
OpStore %length_at %longer
%end = OpIAdd %uint %start %longer
%end_at = OpAccessChain %word_ptr %trace %n0 %end
OpStore %end_at %noted
OpReturn
OpFunctionEnd
%wait = OpFunction %void None %main_type
%wait_entry = OpLabel
OpControlBarrier %n2 %n2 %n0
OpReturn
OpFunctionEnd
%main = OpFunction %void None %main_type
%entry = OpLabel
%local = OpVariable %any_ptr Generic
%steps = OpVariable %any_ptr Generic
%ticks = OpVariable %any_ptr Generic
%id = OpLoad %uint %index
%own = OpIMul %uint %id %n2
%result = OpAccessChain %any_ptr %data %n0 %own
%shared = OpPtrAccessChain %any_ptr %result %n1
OpStore %local %id
OpStore %steps %n0
OpStore %ticks %n0
%never = OpUGreaterThan %bool %id %n255
)";

ir::Graph GraphOf(std::span<const SketchedBlock> blocks) {
  std::vector<ir::Edge> edges;
  for (Node from = 0; from < blocks.size(); ++from) {
    std::vector<uint32_t> targets = blocks[from].targets;
    std::ranges::sort(targets);
    targets.erase(std::ranges::unique(targets).begin(), targets.end());
    for (const Node to : targets) edges.push_back({from, to});
  }
  return {static_cast<uint32_t>(blocks.size()), std::move(edges)};
}

class Writer {
 public:
  Writer(std::span<const SketchedBlock> blocks, Choices& choices)
      : blocks_(blocks),
        choices_(choices),
        graph_(GraphOf(blocks)),
        dominators_(graph_),
        diverged_(blocks.size()),
        waits_(blocks.size()),
        // A barrier of the subgroup stands for the group operations.
        scope_(choices.Percent(35) ? 3 : 2) {
    const ir::DominatorTree post_dominators = PostDominators(graph_);
    const uint32_t barrier_chance = choices.Among({0U, 25U, 40U, 60U, 90U});
    for (const Node block : dominators_.preorder()) {
      if (blocks[block].diverges) Mark(block, post_dominators.parent(block), diverged_);
    }
    for (const Node block : dominators_.preorder()) {
      waits_[block] = !diverged_[block] && choices.Percent(barrier_chance);
    }
  }

  std::string Text() && {
    // Any order will do that has each block after its dominators.
    std::vector<std::pair<uint32_t, Node>> order;
    const bool by_depth = choices_.Percent(70);
    for (Node block = 0; block < blocks_.size(); ++block) {
      const uint32_t depth = dominators_.IsReached(block) ? dominators_.depth(block) : 1;
      order.emplace_back(by_depth ? depth * 4 + choices_.Below(4) : dominators_.number(block),
                         block);
    }
    std::ranges::sort(order);
    text_ = "OpBranch %block0\n";
    for (const auto& [key, block] : order) WriteBlock(block);
    text_ += R"(%trap = OpLabel
OpUnreachable
%spin = OpLabel
OpBranch %spin
%early = OpLabel
OpStore %result %n1
OpReturn
)";
    return ShaderAround(text_);
  }

 private:
  // Marks what the edges of `from` reach without passing `end`.
  void Mark(Node from, Node end, std::vector<bool>& marks) const {
    std::vector<bool> seen(blocks_.size());
    for (std::vector<Node> pending = {from}; !pending.empty();) {
      const Node block = pending.back();
      pending.pop_back();
      for (const Node next : graph_.successors(block)) {
        if (next == end || seen[next]) continue;
        seen[next] = marks[next] = true;
        pending.push_back(next);
      }
    }
  }

  bool SharesCycleWithBarrier(Node block) const {
    std::vector<bool> later(blocks_.size());
    Mark(block, ir::kNoNode, later);
    for (Node other = 0; other < blocks_.size() && later[block]; ++other) {
      if (later[other] && waits_[other] && ir::DepthFirstSearch(graph_, other).IsReached(block))
        return true;
    }
    return false;
  }

  // The block itself, or one a few levels above it.
  Node Dominator(Node block) {
    for (uint32_t up = choices_.Below(5); up > 0 && dominators_.parent(block) != ir::kNoNode;
         --up) {
      block = dominators_.parent(block);
    }
    return block;
  }

  void WriteBlock(Node block) {
    SubstituteAndAppend(&text_, "%block$0 = OpLabel\n", block);
    std::string value = "%id", pointer = choices_.Among({"%local", "%shared"});
    if (const Node above = dominators_.parent(block); above != ir::kNoNode) {
      value = StrCat("%value", Dominator(above));
      if (choices_.Percent(50)) pointer = StrCat("%pointer", Dominator(above));
    }
    std::string other = StrCat("%n", block % 256);
    if (block != 0 && dominators_.IsReached(block)) {
      if (choices_.Percent(60)) other = WritePhi(block, "%uint", "%value");
      if (choices_.Percent(25)) pointer = WritePhi(block, "%any_ptr", "%pointer");
    }
    if (choices_.Percent(25)) {
      SubstituteAndAppend(&text_, R"(%bit$0 = OpBitwiseAnd %uint $1 %n1
%chain$0 = OpPtrAccessChain %any_ptr %result %bit$0
)",
                          block, value);
      pointer = StrCat("%chain", block);
    }
    if (waits_[block] && scope_ == 2 && choices_.Percent(30)) {
      SubstituteAndAppend(&text_, "%call$0 = OpFunctionCall %void %wait\n", block);
    } else if (waits_[block]) {
      SubstituteAndAppend(&text_, "OpControlBarrier %n$0 %n$0 %n0\n", scope_);
    }
    SubstituteAndAppend(&text_, R"(%pointer$0 = OpCopyObject %any_ptr $3
%loaded$0 = OpLoad %uint %pointer$0
%mixed$0 = OpBitwiseXor %uint $1 %loaded$0
%scaled$0 = OpIMul %uint %mixed$0 %n33
%value$0 = OpIAdd %uint %scaled$0 $2
OpStore %pointer$0 %value$0
%old$0 = OpLoad %uint %result
%moved$0 = OpIMul %uint %old$0 %n31
%new$0 = OpIAdd %uint %moved$0 %value$0
OpStore %result %new$0
)",
                        block, value, other, pointer);
    WriteEnd(block);
  }

  std::string WritePhi(Node block, const char* type, const char* stem) {
    const std::string name = StrCat(stem, "_phi", block);
    StrAppend(&text_, name, " = OpPhi ", type);
    for (const Node from : graph_.predecessors(block)) {
      StrAppend(&text_, " ", stem, Dominator(from), HasDeadEdge(from) ? " %rest" : " %block", from);
    }
    text_ += '\n';
    return name;
  }

  bool HasDeadEdge(Node block) const { return (block * 7 + blocks_.size()) % 11 == 0; }

  void WriteEnd(Node block) {
    if (HasDeadEdge(block)) {
      // Within a cycle, an early return would make a barrier conditional.
      const char* dead = choices_.Among({"%trap", "%spin", "%early"});
      if (std::string_view(dead) == "%early" && SharesCycleWithBarrier(block)) dead = "%trap";
      SubstituteAndAppend(&text_, "OpBranchConditional %never $1 %rest$0\n%rest$0 = OpLabel\n",
                          block, dead);
    }
    const std::vector<uint32_t>& targets = blocks_[block].targets;
    if (targets.empty()) return StrAppend(&text_, "OpReturn\n");
    if (targets.size() == 1) return StrAppend(&text_, "OpBranch %block", targets[0], "\n");
    // All invocations count the same ticks.
    const bool diverges = blocks_[block].diverges || diverged_[block];
    SubstituteAndAppend(&text_, R"(%time$0 = OpLoad %uint $1
%later$0 = OpIAdd %uint %time$0 %n1
OpStore $1 %later$0
%salted$0 = OpIAdd %uint $2$0 %n$3
%spread$0 = OpIMul %uint %salted$0 %golden
%high$0 = OpShiftRightLogical %uint %spread$0 %n19
%drawn$0 = OpUMod %uint %high$0 %n$4
%in_time$0 = OpULessThan %bool %time$0 %n40
%choice$0 = OpSelect %uint %in_time$0 %drawn$0 %n0
)",
                        block, diverges ? "%steps" : "%ticks", diverges ? "%new" : "%time",
                        choices_.Below(256), std::min<size_t>(targets.size(), 255));
    if (targets.size() == 2 && !choices_.Percent(10)) {
      const bool swaps = choices_.Percent(50);
      SubstituteAndAppend(
          &text_, "%is$0 = $1 %bool %choice$0 %n0\nOpBranchConditional %is$0 %block$2 %block$3\n",
          block, swaps ? "OpINotEqual" : "OpIEqual", targets[swaps ? 1 : 0],
          targets[swaps ? 0 : 1]);
      return;
    }
    const uint32_t fallback = choices_.Below(targets.size());
    StrAppend(&text_, "OpSwitch %choice", block, " %block", targets[fallback]);
    for (uint32_t at = 0; at < targets.size(); ++at) {
      if (at != fallback) StrAppend(&text_, " ", at, " %block", targets[at]);
    }
    text_ += '\n';
  }

  const std::span<const SketchedBlock> blocks_;
  Choices& choices_;
  const ir::Graph graph_;
  const ir::DominatorTree dominators_;
  std::vector<bool> diverged_, waits_;
  const uint32_t scope_;
  std::string text_;
};

std::vector<SketchedBlock> RandomBlocks(Choices& choices) {
  const uint32_t size = 2 + choices.Below(choices.Among({8U, 20U, 50U}));
  const uint32_t reach = choices.Among({2U, 3U, 5U, 50U});
  const uint32_t back_chance = choices.Among({0U, 15U, 40U});
  const uint32_t divergence_chance = choices.Among({15U, 25U, 40U, 80U});
  std::vector<SketchedBlock> blocks(size);
  for (uint32_t at = 0; at + 1 < size; ++at) {
    if (at > 0 && choices.Percent(2)) continue;
    const auto later = [&] { return at + 1 + choices.Below(std::min(reach, size - at - 1)); };
    std::vector<uint32_t>& targets = blocks[at].targets;
    targets.push_back(choices.Percent(30) ? later() : at + 1);
    const uint32_t more = choices.Percent(15) ? 2 + choices.Below(4) : choices.Percent(70) ? 1 : 0;
    while (targets.size() <= more) {
      const bool goes_back = at > 0 && choices.Percent(back_chance);
      targets.push_back(goes_back ? at - choices.Below(std::min(reach, at)) : later());
    }
    blocks[at].diverges = choices.Percent(divergence_chance);
  }
  return blocks;
}

}  // namespace

std::string GraphShader(std::span<const SketchedBlock> blocks, std::span<const uint8_t> bytes) {
  Choices choices(bytes);
  return Writer(blocks, choices).Text();
}

std::string RandomGraphShader(std::span<const uint8_t> bytes) {
  Choices choices(bytes);
  const std::vector<SketchedBlock> blocks = RandomBlocks(choices);
  return Writer(blocks, choices).Text();
}

std::string ShaderAround(std::string_view body) {
  std::string text = absl::Substitute(R"(OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %index %data %trace
OpExecutionMode %main LocalSize $0 1 1
OpName %main "main"
OpName %note "note"
OpName %wait "wait"
OpDecorate %index BuiltIn LocalInvocationIndex
OpDecorate %words ArrayStride 4
OpDecorate %Words Block
OpMemberDecorate %Words 0 Offset 0
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
OpDecorate %trace DescriptorSet 0
OpDecorate %trace Binding 1
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%main_type = OpTypeFunction %void
%note_type = OpTypeFunction %void %uint
%words = OpTypeRuntimeArray %uint
%Words = OpTypeStruct %words
%Words_ptr = OpTypePointer StorageBuffer %Words
%word_ptr = OpTypePointer StorageBuffer %uint
%any_ptr = OpTypePointer Generic %uint
%index_ptr = OpTypePointer Input %uint
%index = OpVariable %index_ptr Input
%data = OpVariable %Words_ptr StorageBuffer
%trace = OpVariable %Words_ptr StorageBuffer
%golden = OpConstant %uint 0x9e3779b1
%trace_words = OpConstant %uint $1
)",
                                      kGraphInvocations, kTraceWords);
  for (int number = 0; number < 256; ++number) {
    SubstituteAndAppend(&text, "%n$0 = OpConstant %uint $0\n", number);
  }
  return StrCat(text, kFunctions, body, "OpFunctionEnd\n");
}

std::vector<uint8_t> BytesOfSeed(uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<uint8_t> bytes(8192);
  for (uint8_t& byte : bytes) byte = random();
  return bytes;
}

}  // namespace qptr::fuzz
