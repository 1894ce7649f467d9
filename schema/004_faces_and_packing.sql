-- Packed keypoints and inliers, and the faces of a solid thing.
-- The rules have changed too, so what is derived is worked out again at the next opening.
insert or replace into visobj_meta select 'underived', 'true' from visobj_meta where key = 'settings';

-- Features 2 are the same keypoints, packed. An older release that is still running sees the number, and stops.
update visobj_keypoints set data = visobj_packed_keypoints(data);
update visobj_examples set keypoints = visobj_packed_keypoints(keypoints);
update visobj_fragments set inliers = visobj_packed_inliers(inliers);
update visobj_contents set features_version = 2 where features_version = 1;
update visobj_meta set value = '2' where key = 'features_version' and value = '1';

alter table visobj_identities add column face_of integer;  -- the object that users see this group as
create index visobj_identities_faces on visobj_identities (face_of) where face_of;

-- What a photo says of two small objects: one stands where the other stood, or they stand side by side.
create table visobj_meetings (
    photo_id integer not null,
    one integer not null,  -- the lower id
    other integer not null,
    turned integer not null,
    primary key (photo_id, one, other, turned)
) without rowid;
create index visobj_meetings_by_objects on visobj_meetings (turned, one, other);

drop view visobj_all_objects;
create view visobj_all_objects as
select
    object_id, name, kind,
    (select shown.object_id from visobj_identities as parent
        join visobj_summaries as shown on shown.object_id = coalesce(parent.owner, parent.face_of, parent.object_id)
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
