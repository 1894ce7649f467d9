-- A match in other colours counts for less now, so what is derived is worked out again at the next opening.
alter table visobj_prototypes add column unlike integer not null default 0;  -- the nature of its lead
insert or replace into visobj_meta select 'underived', 'true' from visobj_meta where key = 'settings';

drop index visobj_relations_by_small;  -- the table's own key serves
