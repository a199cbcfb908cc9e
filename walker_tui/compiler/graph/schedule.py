"""Finds the nodes that some results need, and an order in which to compute them."""

from collections.abc import Iterable, Iterator

from walker_tui.compiler.graph.nodes import Node


class Block:
    """The body of a function or of a loop. A node is computed in the outermost that can."""

    def __init__(self, parent: "Block | None" = None, loop: Node | None = None) -> None:
        self.parent, self.loop = parent, loop
        self.depth: int = loop.value if loop else 0
        self.nodes: dict[Node, None] = {}
        self.inner: dict[Node, Block] = {}  # by their loops
        self.variables: dict[int, tuple[Node, Node]] = {}  # each one's first and following value
        self.borrowed: dict[Node, None] = {}  # what it uses of its parent's nodes

    @property
    def size(self) -> int:
        inner = (each.size + len(each.variables) for each in self.inner.values())
        return len(self.nodes) + sum(inner)

    def need(self, results: Iterable[Node]) -> list[Node]:
        """Returns the inputs that were not needed before."""
        inputs, left = [], [(self, each) for each in results]
        while left:
            block, node = left.pop()
            while block.parent and block.depth > node.loops.bit_length():
                if block.parent.depth <= node.loops.bit_length():
                    block.borrowed[node] = None
                block = block.parent
            if node in block.nodes or node.is_constant:
                continue
            block.nodes[node] = None
            if node.op == "input":
                inputs.append(node)
            elif node.op == "variable":
                left += block._need_variable(node.value[1])
            elif node.op == "result":
                inner = block.inner.setdefault(node.args[0], Block(block, node.args[0]))
                left += inner._need_variable(0) + inner._need_variable(node.value)
            else:
                left += ((block, each) for each in node.args)
        return inputs

    def _need_variable(self, number: int) -> list[tuple["Block", Node]]:
        assert self.loop and self.parent
        first, following = self.loop.args[number :: len(self.loop.args) // 2]
        if number in self.variables:
            return []
        self.variables[number] = first, following
        return [(self.parent, first), (self, following)]

    def ordered(self, results: Iterable[Node]) -> Iterator[Node]:
        """Its own nodes and loops, each after those that it uses."""
        seen: set[Node] = set()
        left = [(each, False) for each in results][::-1]
        while left:
            node, is_ready = left.pop()
            if is_ready:
                yield node
            elif node not in seen and (node in self.nodes or node in self.inner):
                seen.add(node)
                left += [(node, True), *((each, False) for each in self._uses(node)[::-1])]

    def _uses(self, node: Node) -> list[Node]:
        if inner := self.inner.get(node):
            return [*(first for first, _ in inner.variables.values()), *inner.borrowed]
        return [*node.args]
