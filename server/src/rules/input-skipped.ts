import type { Rule } from '../checking/rule';

/** Reports an object that an adapter gave up on. Files that cannot be read are reported before any rule runs. */
export const inputSkipped: Rule = {
  id: 'input-skipped',
  concerns: 'gap',
  check: ({ prediction: { gap } }) => (gap?.skipped ? [{ severity: 'info', message: gap.cause, at: gap.at }] : []),
};
