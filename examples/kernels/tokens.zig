// A tagged union and a pointer to a local: evaluates reverse Polish notation, where 0 adds and 1
// multiplies.

const Token = union(enum) { number: u32, add, multiply };

const Stack = struct {
    items: [16]u32 = undefined,
    size: usize = 0,

    fn push(self: *Stack, value: u32) void {
        self.items[self.size] = value;
        self.size += 1;
    }

    fn pop(self: *Stack) u32 {
        self.size -= 1;
        return self.items[self.size];
    }
};

fn parse(word: u32) Token {
    if (word == 0) return .add;
    if (word == 1) return .multiply;
    return .{ .number = word };
}

export fn evaluate(words: [*]addrspace(.global) u32, count: u32) callconv(.spirv_kernel) void {
    var stack: Stack = .{};
    for (0..count) |i| {
        switch (parse(words[i])) {
            .number => |number| stack.push(number),
            .add => stack.push(stack.pop() +% stack.pop()),
            .multiply => stack.push(stack.pop() *% stack.pop()),
        }
    }
    words[0] = stack.pop();
}
