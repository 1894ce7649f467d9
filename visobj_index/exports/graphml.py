"""The graph of prototypes, whose k-edge-connected groups are the objects."""

import json
from typing import IO

import networkx

from ..matching.verification import score
from ..polygons import to_list
from ..results import Exported, title_of
from ..store import browsing, configuration, graph
from ..store.database import Store
from ..store.fragments import outline_from
from ..text import printable

MARK = b'attr.name="visobj_k"'


def write(store: Store, file: IO[bytes]) -> Exported:
    with store.reading():
        settings = configuration.stored_settings(store)
        nodes = [pair for pair in graph.nodes(store, settings.min_fragments) if not (pair[1] and pair[1].hidden)]
        photos, edges = browsing.photos_with(store, {one.photo_id for one, _ in nodes}), graph.edges(store)
    made: networkx.Graph[int] = networkx.Graph(visobj_k=settings.k)
    for one, thing in nodes:
        made.add_node(
            one.prototype_id,
            label=printable(title_of(thing.object_id, thing.name, thing.kind)) if thing else "",
            object_id=thing.object_id if thing else 0,
            kind=thing.kind if thing else "",
            photo_id=one.photo_id,
            path=printable(photos[one.photo_id].path),
            polygon=json.dumps(to_list(outline_from(one.outline))),
            fragments=one.fragments,
            score=score(one.support),
        )
    made.add_weighted_edges_from(edge for edge in edges if edge[0] in made and edge[1] in made)
    networkx.write_graphml_xml(made, file, named_key_ids=True)
    return Exported(len({thing for _, thing in nodes if thing}), len(nodes))
