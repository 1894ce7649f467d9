"""Maximal k-edge-connected subgraphs, by contraction.

networkx's k_edge_subgraphs gives the same groups, but runs a global minimum cut for every split and ignores the
weights that let a whole object stand as one node.
"""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping

Graph = Mapping[int, Mapping[int, int]]  # node to neighbour to the number of edges between them; symmetric


def k_edge_subgraphs(graph: Graph, k: int) -> Iterator[list[int]]:
    """Every node is in exactly one of the groups, perhaps alone."""
    stack = [list(graph)]
    while stack:
        nodes = stack.pop()
        parts = _cut_apart(graph, nodes, k) if len(nodes) > 1 else [nodes]
        if len(parts) != 1:
            stack += parts
        elif nodes:
            yield nodes


def _cut_apart(whole: Graph, nodes: list[int], k: int) -> list[list[int]]:
    """Split the subgraph of `nodes` along cuts of fewer than k edges. One part means that it has none."""
    members = {node: [node] for node in nodes}
    graph = {node: Counter({other: n for other, n in whole[node].items() if other in members}) for node in nodes}
    parts = []
    while graph:
        parts += [members.pop(node) for node in _peel(graph, k)]
        leaders = _inseparable(graph, k)
        contracted: dict[int, Counter[int]] = {leader: Counter() for leader in leaders.values()}
        for node, leader in leaders.items():
            if node != leader:
                members[leader] += members.pop(node)
            for other, edges in graph[node].items():
                if leaders[other] != leader:
                    contracted[leader][leaders[other]] += edges
        graph = contracted
    return parts


def _peel(graph: dict[int, Counter[int]], k: int) -> Iterator[int]:
    """Remove nodes until the k-core is left."""
    degrees = {node: edges.total() for node, edges in graph.items()}
    weak = [node for node, degree in degrees.items() if degree < k]
    for node in weak:
        for other, edges in graph.pop(node).items():
            del graph[other][node]
            if degrees[other] >= k > degrees[other] - edges:
                weak.append(other)
            degrees[other] -= edges
        yield node


def _inseparable(graph: Graph, k: int) -> dict[int, int]:
    """A leader for each node, which no cut of fewer than k edges parts it from.

    In a maximum adjacency order, a node with k edges to the earlier ones has k paths to the one just before it
    (Nagamochi and Ibaraki). In a k-core the last node always has.
    """
    leaders: dict[int, int] = {}
    attachment = dict.fromkeys(graph, 0)
    heap, leader = sorted((0, node) for node in graph), 0
    while heap:
        _, node = heapq.heappop(heap)
        if node in leaders:
            continue
        leaders[node] = leader = leader if attachment[node] >= k else node
        for other, edges in graph[node].items():
            if other not in leaders:
                attachment[other] += edges
                heapq.heappush(heap, (-attachment[other], other))
    return leaders
