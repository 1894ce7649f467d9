-- Things that only look alike are no object now, so what is derived is worked out again at the next opening.
insert or replace into visobj_meta select 'underived', 'true' from visobj_meta where key = 'settings';
