import { expect, test } from 'vitest';
import { DOCUMENTED_RULES, filesOf, pageOf } from '../support/rule-pages';
import { analyse } from '../support/workspace';

test.each(DOCUMENTED_RULES)('the examples of %s do what the page says', (rule) => {
  const page = pageOf(rule);
  const [faulty, fixed] = [filesOf(page, 'Faulty'), filesOf(page, 'Fixed')];
  const isOfRule = (finding: string) => finding.endsWith(` ${rule}`);
  expect(page.split('\n', 1)).toEqual([`# ${rule}`]);
  expect(analyse(faulty).findings('hint').filter(isOfRule)).not.toEqual([]);
  expect(
    analyse(faulty)
      .findings()
      .filter((finding) => !isOfRule(finding)),
  ).toEqual([]);
  expect(analyse(fixed).findings('hint').filter(isOfRule)).toEqual([]);
  expect(analyse(fixed).findings()).toEqual([]);
});
