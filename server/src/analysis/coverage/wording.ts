import { formatList, pluralise } from '../../util/words';
import type { Coverage } from './coverage';
import type { CoverageGap } from './gap-list';

export function describeCoverage({ objects, environments, flows, uncheckedFlows }: Coverage): string {
  const checked =
    uncheckedFlows > 0 ? `${flows - uncheckedFlows} of ${pluralise(flows, 'flow')}` : pluralise(flows, 'flow');
  return `Read ${pluralise(objects, 'object')} in ${pluralise(environments, 'environment')}, and checked ${checked}.`;
}

/** Says what a gap left unchecked, without its remedy. */
export function describeCause({ cause, flows }: CoverageGap): string {
  return flows > 0 ? `${cause} That leaves ${pluralise(flows, 'flow')} unchecked.` : cause;
}

export function describeGap(gap: CoverageGap): string {
  return `${describeCause(gap)} ${gap.remedy}`;
}

/** The line that names the folders of test data that were left out, if there are any. */
export function describeTestData(folders: readonly string[]): string[] {
  if (folders.length === 0) return [];
  return [
    `Left out the test data in ${formatList(folders)}. To check it, name its path or open its files in the editor.`,
  ];
}
