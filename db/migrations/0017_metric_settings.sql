-- What `suite set` chooses for a metric. Loading the suite's schema again leaves these alone.

ALTER TABLE metric
    ADD threshold double precision CHECK (threshold > 0), -- The least relative change that matters. NULL for the default.
    ADD statistic text NOT NULL DEFAULT 'best' CHECK (statistic IN ('best', 'median')),
    ADD gates     boolean NOT NULL DEFAULT true;
