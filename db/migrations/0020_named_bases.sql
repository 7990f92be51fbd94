-- What the sender's checkout knew of a patch's `against`. model/run.h describes the columns.
ALTER TABLE patch
    ADD against_commit text COLLATE "C",
    ADD against_fork   text COLLATE "C";
