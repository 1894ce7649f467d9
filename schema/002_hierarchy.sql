-- The rules that tell objects from parts, groups and overlays, and the user's edits.
-- What is derived is worked out again when the index is next opened.
insert into visobj_meta select 'underived', 'true' from visobj_meta where key = 'settings';
update visobj_meta set value = json_set(value, '$.rules', 'paper')
where key = 'settings' and json_extract(value, '$.m_share') and not json_extract(value, '$.colour');
-- Values that were the defaults follow the defaults.
update visobj_meta set value = json_patch(value, json_object(
    'rules', 'hierarchy',
    'area_ratio', coalesce(nullif(json_extract(value, '$.area_ratio'), 0.4), 0.25),
    'intersection_ratio', coalesce(nullif(json_extract(value, '$.intersection_ratio'), 0.75), 0.55),
    'min_fragments', coalesce(nullif(json_extract(value, '$.min_fragments'), 2), 1)
))
where key = 'settings' and json_extract(value, '$.rules') is null;

alter table visobj_regions add column nature text;  -- null until it is judged
alter table visobj_regions add column drift real;  -- of frames that nearly coincide, as a share of the frame
alter table visobj_regions add column area real;
alter table visobj_regions add column map blob;  -- the homography to the other photo, in pixels of the photos
drop index visobj_regions_by_prototype;
create index visobj_regions_by_prototype on visobj_regions (prototype_id, support, other_photo);

-- The photos that repeat an earlier one. With it they are one witness.
create table visobj_repeats (
    photo_id integer primary key,
    first integer not null,
    via integer not null,  -- the frame of the same witness that it was matched with
    drift real not null  -- from the first
);
create index visobj_repeats_by_via on visobj_repeats (via);

alter table visobj_prototypes add column lead integer not null default 0;  -- its best supported fragment
alter table visobj_prototypes add column lead_outline blob not null default x'';
alter table visobj_prototypes add column lead_area real not null default 0;
alter table visobj_prototypes add column runner_up real not null default 0;  -- the second best support
alter table visobj_prototypes add column floor real not null default 0;  -- the support of its last voter
alter table visobj_prototypes add column voters text not null default '';
alter table visobj_prototypes add column rim real not null default 0;  -- the share of its inliers near the frame's edge
alter table visobj_prototypes add column fill real not null default 0;  -- its share of the frame
alter table visobj_prototypes add column overlay integer not null default 0;
alter table visobj_prototypes add column upright integer not null default 0;
alter table visobj_prototypes add column is_print integer not null default 0;
alter table visobj_prototypes add column anchor integer;  -- the prototype at the other end of its lead
alter table visobj_prototypes add column standard real not null default 0;
alter table visobj_prototypes add column bound integer not null default 0;
alter table visobj_prototypes add column verdict integer;  -- the object that the user said it is; negative: is not
alter table visobj_prototypes add column owner integer;  -- the kept object that it is a sighting of
create index visobj_prototypes_by_anchor on visobj_prototypes (anchor);
drop index visobj_prototypes_by_object;
create index visobj_prototypes_by_object on visobj_prototypes (object_id, photo_id, lead, vote, owner);

-- Two prototypes that a larger fragment maps onto each other. Each row is derived from the photo of the first.
create table visobj_passages (
    photo_id integer not null,
    prototype_id integer not null,
    other integer not null,
    support real not null,
    primary key (photo_id, prototype_id, other)
) without rowid;
create index visobj_passages_by_prototype on visobj_passages (prototype_id);
create index visobj_passages_by_other on visobj_passages (other);

-- The edges of the graph of prototypes, each in both directions.
create table visobj_ties (
    prototype_id integer not null,
    other integer not null,
    edges integer not null,
    primary key (prototype_id, other)
) without rowid;

-- How two prototypes of one photo lie and move.
create table visobj_relations (
    photo_id integer not null,
    small integer not null,
    large integer not null,
    within integer not null,
    fixed integer not null,  -- fragments of the large one that match the small one too
    holes integer not null,  -- those that cover it and do not
    motion integer not null,  -- 1: together; -1: against each other
    small_is_print integer not null,  -- plain print, on the same sheet as the other
    large_is_print integer not null,
    share real not null,  -- of the large one's inliers, in the small one
    primary key (photo_id, small, large)
) without rowid;
create index visobj_relations_by_small on visobj_relations (small);
create index visobj_relations_by_large on visobj_relations (large);

-- A kept identity is the user's, by enrolment or an edit. It has no prototypes, but owns groups of them.
alter table visobj_identities add column kept integer not null default 0;
alter table visobj_identities add column hidden integer not null default 0;
alter table visobj_identities add column traits text;  -- of a group, as far as other groups' kinds rest on them
update visobj_identities set kept = 1 where name is not null;
create index visobj_identities_kept on visobj_identities (object_id) where kept;
create index visobj_identities_by_owner on visobj_identities (owner) where owner;
create index visobj_identities_by_parent on visobj_identities (parent_id) where parent_id;

alter table visobj_places add column occasion text not null default '';
alter table visobj_places add column fresh integer not null default 0;  -- on a background that does not recur
alter table visobj_places add column beauty real not null default 0;  -- as a cover
drop index visobj_places_by_object;
create index visobj_places_by_object on visobj_places (object_id, photo_id, occasion, fresh, score, beauty);

-- What a list shows of each object that has a sighting.
create table visobj_summaries (
    object_id integer primary key,
    photos integer not null,
    occasions integer not null,
    merit real not null,
    cover_photo_id integer not null,
    cover_polygon text not null
);

create table visobj_edits (
    edit_id integer primary key autoincrement,
    at text not null default (strftime('%Y-%m-%dT%H:%M:%SZ')),
    action text not null,
    object_id integer not null,
    detail text not null,
    before text not null  -- JSON: what `undo` puts back
);

-- What an edit said of one place. A photo is named by its content, which outlasts its id and its features.
create table visobj_pins (
    pin_id integer primary key,
    edit_id integer not null,
    digest blob not null,
    object_id integer not null,
    holds integer not null,  -- 0: the place is not that object
    outline blob not null,
    support real not null
);
create index visobj_pins_by_digest on visobj_pins (digest);
create index visobj_pins_by_object on visobj_pins (object_id, holds, digest);

drop view visobj_sightings;
create view visobj_sightings as
select object_id, identities.name, kind, photo_id, path, taken_at, polygon, score
from visobj_identities as identities
join visobj_places using (object_id)
join visobj_photos using (photo_id)
where status = 'indexed' and not hidden;

drop view visobj_objects;
create view visobj_all_objects as
select
    object_id, name, kind,
    (select shown.object_id from visobj_identities as parent
        join visobj_summaries as shown on shown.object_id = coalesce(parent.owner, parent.object_id)
        where parent.object_id = own.parent_id and shown.object_id != own.object_id) as parent_id,
    coalesce(photos, 0) as photos,
    (select min(taken_at) from visobj_places join visobj_photos using (photo_id)
        where object_id = own.object_id and status = 'indexed') as first_seen,
    (select max(taken_at) from visobj_places join visobj_photos using (photo_id)
        where object_id = own.object_id and status = 'indexed') as last_seen,
    coalesce(occasions, 0) as occasions, coalesce(merit, 0) as merit, cover_photo_id, cover_polygon, hidden
from visobj_identities as own
left join visobj_summaries using (object_id)
where photos or name is not null;

create view visobj_objects as
select object_id, name, kind, parent_id, photos, first_seen, last_seen, occasions, merit, cover_photo_id, cover_polygon
from visobj_all_objects where not hidden;
