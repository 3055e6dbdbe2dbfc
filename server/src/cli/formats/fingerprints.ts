import { digest } from '../../analysis/baseline/address';
import { describeTopic, EntryMaker, objectKeyOf } from '../../analysis/baseline/entry';
import type { Finding } from '../../analysis/findings/finding';
import type { Workspace } from '../../analysis/workspace';
import { groupBy } from '../../util/collections';

/** An id for each finding, which lasts while lines move, the file is reformatted or the finding spreads. */
export function makeFingerprints(
  findings: readonly Finding[],
  workspace: Workspace,
  root: string,
): Map<Finding, string> {
  const fingerprints = new Map<Finding, string>();
  for (const inFile of groupBy(findings, ({ at }) => at.file.path).values()) {
    const maker = new EntryMaker(workspace, root);
    const alike = groupBy(
      inFile.toSorted((a, b) => a.at.start - b.at.start),
      (finding) => {
        const entry = maker.describe(finding);
        return digest([objectKeyOf(entry), entry.field, entry.content, describeTopic(finding.about, finding)], 32);
      },
    );
    for (const [id, same] of alike) same.forEach((finding, at) => fingerprints.set(finding, `${id}:${at + 1}`));
  }
  return fingerprints;
}
