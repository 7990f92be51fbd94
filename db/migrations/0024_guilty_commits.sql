-- The commit that `bisect` or `triage` has named as an entry's cause. It need not be among the known commits.

ALTER TABLE step ADD guilty_commit text, ADD guilty_subject text;
