-- Versions, settings and counters, as JSON values.
create table visobj_meta (key text primary key, value text not null) without rowid;

-- Each path is kept as the bytes that the system gave, and as text for people and joins.
create table visobj_folders (
    folder_id integer primary key autoincrement,
    raw_path blob not null unique,  -- ends with a separator
    path text not null,
    whole integer not null,  -- 0: only the files that were named, not their neighbours
    excludes text not null default '[]',
    anchors text not null default '[]',
    unreachable text not null default '{}'  -- relative path to reason; '' is the folder itself
);

create table visobj_files (
    folder_id integer not null,
    raw_name blob not null,  -- relative to the folder
    name text not null,
    size integer not null,
    modified_ns integer not null,
    inode integer not null,
    status text not null check (status in ('indexed', 'missing', 'failed', 'drawn')),  -- drawn: our own output
    photo_id integer,
    error text,
    retry text,  -- for a failed file: 'always', an extra that it waits for, or null for when it changes
    primary key (folder_id, raw_name)
) without rowid;
create index visobj_files_by_photo on visobj_files (photo_id, status);

-- A row for each distinct file content.
create table visobj_contents (
    photo_id integer primary key autoincrement,
    digest blob not null unique,  -- SHA-256
    present integer not null,  -- whether some file has this content now
    width integer not null,
    height integer not null,
    taken_at text,
    features_version integer not null,
    keypoint_count integer not null,
    vector blob not null
);

create index visobj_contents_absent on visobj_contents (photo_id) where not present;

create table visobj_keypoints (
    photo_id integer primary key,
    width integer not null,  -- of the working image
    height integer not null,
    thumbnail blob not null,
    data blob not null
);

-- The files of the cache folder: each holds the lists and the forest of a run of photos.
create table visobj_segments (
    name text primary key,
    first_photo integer not null,
    last_photo integer not null,
    tier integer not null
) without rowid;

create table visobj_fragments (
    fragment_id integer primary key,
    homography blob not null,  -- from side 0 to side 1, in working pixels
    inliers blob not null  -- pairs of keypoint numbers
);

-- The two ends of each fragment.
create table visobj_regions (
    photo_id integer not null,
    fragment_id integer not null,
    side integer not null,
    other_photo integer not null,
    prototype_id integer,  -- null while either photo is missing
    former_object integer,  -- so that an object that comes back has its id again
    support real not null,  -- matched places, fewer where the colours differ
    outline blob not null,
    primary key (photo_id, fragment_id)
) without rowid;
create index visobj_regions_by_prototype on visobj_regions (prototype_id, other_photo);

-- Every group of regions under Eq. 4, also those with too few fragments to count as prototypes yet.
create table visobj_prototypes (
    prototype_id integer primary key autoincrement,
    photo_id integer not null,
    fragments integer not null,
    outline blob not null,
    support real not null,
    object_id integer,  -- its k-edge-connected group
    vote integer  -- the enrolled object that was recognised where it lies
);
create index visobj_prototypes_by_photo on visobj_prototypes (photo_id);
create index visobj_prototypes_by_object on visobj_prototypes (object_id, photo_id);

-- Every id there has been. Each is a group of prototypes, which has none once it has gone, or an enrolled object.
create table visobj_identities (
    object_id integer primary key autoincrement,
    name text unique,
    kind text not null default 'object',
    parent_id integer,
    prototypes integer not null default 0,
    merged_into integer,
    owner integer  -- the enrolled object that this group is; users see only that one
);

-- The pixels are kept, so that a rebuild needs no file.
create table visobj_examples (
    example_id integer primary key autoincrement,
    object_id integer not null,
    width integer not null,
    height integer not null,
    working_width integer not null,
    working_height integer not null,
    vector blob not null,
    thumbnail blob not null,
    keypoints blob not null,
    pixels blob not null
);
create index visobj_examples_by_object on visobj_examples (object_id);

-- Where an example was recognised.
create table visobj_placements (
    photo_id integer not null,
    example_id integer not null,
    support real not null,
    outline blob not null
);
create index visobj_placements_by_photo on visobj_placements (photo_id);

-- The sightings in each present photo, derived from its prototypes and placements.
create table visobj_places (
    photo_id integer not null,
    object_id integer not null,
    polygon text not null,
    score real not null
);
create index visobj_places_by_photo on visobj_places (photo_id);
create index visobj_places_by_object on visobj_places (object_id, photo_id);

create table visobj_events (
    change_id integer primary key autoincrement,
    at text not null default (strftime('%Y-%m-%dT%H:%M:%SZ')),
    event text not null,
    object_id integer not null,
    photo_id integer,
    other_object_id integer
);

create view visobj_photos as
select
    files.photo_id,
    folders.path || files.name as path,
    contents.width,
    contents.height,
    coalesce(
        contents.taken_at, strftime('%Y-%m-%dT%H:%M:%S', files.modified_ns / 1000000000, 'unixepoch', 'localtime')
    ) as taken_at,
    files.status,
    files.error
from visobj_files as files
join visobj_folders as folders using (folder_id)
left join visobj_contents as contents using (photo_id)
where files.status != 'drawn';

create view visobj_sightings as
select object_id, identities.name, kind, photo_id, path, taken_at, polygon, score
from visobj_identities as identities
join visobj_places using (object_id)
join visobj_photos using (photo_id)
where status = 'indexed';

create view visobj_objects as
select
    object_id, identities.name, kind, parent_id,
    count(distinct photo_id) as photos, min(taken_at) as first_seen, max(taken_at) as last_seen
from visobj_identities as identities
join visobj_places using (object_id)
join visobj_photos using (photo_id)
where status = 'indexed'
group by object_id
union all
select object_id, name, kind, parent_id, 0, null, null
from visobj_identities as own
where name is not null and not exists (select 1 from visobj_places where object_id = own.object_id);

create view visobj_changes as
select change_id, at, event, object_id, photo_id, other_object_id from visobj_events;
