// Where a machine's line is broken.

/** A machine has a schedule if so many of its intervals are within a quarter of the usual one. */
const SCHEDULED_SHARE = 0.6;
/** A machine follows the axis if it ran at so many of the revisions between its first and its last. */
const FOLLOWING_SHARE = 0.75;

/** No line is drawn over more of the other machines' revisions than so many times its usual stride. */
const MOST_STRIDES = 8;

/** A revision at which a machine ran, and its place on the axis. @typedef {{at: number, time: string, value: number | null}} Night */

/** For each night, whether the schedule had another just before it. Null without a schedule. @param {Night[]} nights */
function skippedBySchedule(nights) {
  const times = nights.map(({ time }) => Date.parse(time));
  // An older revision that was run late says nothing about the schedule.
  /** @type {number[]} */
  const timely = [];
  for (let index = times.length - 1; index >= 0; index--)
    if (!(times[index] > times[timely[timely.length - 1]])) timely.push(index);
  timely.reverse();
  const intervals = timely.slice(1).map((index, rank) => times[index] - times[timely[rank]]);
  const usual = intervals.toSorted((a, b) => a - b)[(intervals.length - 1) >> 1];
  const regular = intervals.filter((interval) => Math.abs(interval - usual) < usual / 4);
  if (regular.length < Math.max(2, SCHEDULED_SHARE * intervals.length)) return null;
  const skipped = nights.map(() => false);
  intervals.forEach((interval, rank) => {
    const [from, to] = [timely[rank], timely[rank + 1]];
    skipped[to] = interval > (to - from + 0.75) * usual;
  });
  return skipped;
}

/** The same by the other machines' revisions, if this one has most of them. @param {Night[]} nights */
function skippedOnAxis(nights) {
  const follows = nights.length >= FOLLOWING_SHARE * (nights[nights.length - 1].at - nights[0].at + 1);
  return nights.map(({ at }, index) => follows && at - nights[index - 1]?.at > 1);
}

/**
 * The first and the last place of each unbroken stretch of a line. A night without a value ends one, and so does a night
 * that the machine skipped. A machine that simply runs at other revisions than the rest has skipped none.
 * @param {Night[]} nights In the axis' order. @returns {{from: number, to: number}[]}
 */
export function stretchesOf(nights) {
  if (nights.length === 0) return [];
  const skipped = skippedBySchedule(nights) ?? skippedOnAxis(nights);
  const strides = nights.map(({ at }, index) => at - nights[index - 1]?.at);
  const usualStride = strides.slice(1).sort((a, b) => a - b)[(strides.length - 2) >> 1];
  /** @type {{from: number, to: number}[]} */
  const stretches = [];
  nights.forEach(({ at, value }, index) => {
    if (value == null) return;
    if (skipped[index] || strides[index] > MOST_STRIDES * usualStride || nights[index - 1]?.value == null)
      stretches.push({ from: at, to: at });
    else stretches[stretches.length - 1].to = at;
  });
  return stretches;
}
