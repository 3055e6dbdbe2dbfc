import type { Rule } from './support/rule';

/** For an object that an adapter gave up on. Files that cannot be read are reported before any rule runs. */
export const inputSkipped: Rule = {
  id: 'input-skipped',
  onlyWith: 'gap',
  check: ({ prediction: { gap } }) =>
    gap?.why === undefined ? [] : [{ severity: 'info', message: gap.why, at: gap.at }],
};
