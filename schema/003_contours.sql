-- The contour parts of each photo. One that has no row of the current version gets it at the next add.
create table visobj_contours (photo_id integer primary key, version integer not null, data blob not null);
create index visobj_contours_by_version on visobj_contours (version);

-- What the contour method looks for, for each enrolled example. The data is null if it is left to its keypoints.
create table visobj_models (example_id integer primary key, version integer not null, data blob);

create trigger visobj_contours_follow after delete on visobj_contents begin
    delete from visobj_contours where photo_id = old.photo_id;
end;

create trigger visobj_models_follow after delete on visobj_examples begin
    delete from visobj_models where example_id = old.example_id;
end;
