-- The metric's index in the LNT that the suite was pulled from. LNT's API lists these first, then the rest by position.
ALTER TABLE metric ADD lnt_index smallint;
