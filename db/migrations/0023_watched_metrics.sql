-- Whether a metric is judged without being asked for by name: see `enum metric_watch` in model/suite.h.

ALTER TABLE metric ADD watch text NOT NULL DEFAULT 'yes' CHECK (watch IN ('yes', 'no', 'fallback', 'undecided'));
