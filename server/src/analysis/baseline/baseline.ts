import { posix } from 'node:path';
import type { RuleId } from '../../config/rule-ids';
import { groupBy } from '../../util/collections';
import { followPath } from '../../util/paths';
import type { Root } from '../files/root';
import type { Finding } from '../findings/finding';
import type { Workspace } from '../workspace';
import { covers, EntryMaker, isAtSamePlace, makeObjectKey, type BaselineEntry } from './entry';

/** Rules whose findings mean that something was not read, so that accepting one would hide whatever that holds. */
const UNRECORDABLE: readonly RuleId[] = ['yaml-syntax', 'invalid-config'];

export function isRecordable({ rule }: Finding): boolean {
  return !UNRECORDABLE.includes(rule);
}

/** The baseline that `.jobnet.yaml` names. */
export function findBaselinePath({ folder, config: { baseline } }: Root): string | undefined {
  return baseline === undefined ? undefined : followPath(folder, baseline);
}

export interface BaselineMatch {
  /** The entry that accepts each finding. An entry accepts only one. */
  readonly accepted: ReadonlyMap<Finding, BaselineEntry>;
  /** For a finding that has changed or spread since it was recorded, the entry that no longer covers it. */
  readonly outgrown: ReadonlyMap<Finding, BaselineEntry>;
}

/** The findings that a team has accepted for now. */
export class Baseline {
  readonly folder: string;
  private readonly byFile: ReadonlyMap<string, readonly BaselineEntry[]>;

  constructor(
    readonly path: string,
    readonly entries: readonly BaselineEntry[],
  ) {
    this.folder = posix.dirname(path);
    this.byFile = groupBy(entries, (entry) => this.getPath(entry));
  }

  getPath({ file }: BaselineEntry): string {
    return posix.join(this.folder, file);
  }

  compare(findings: readonly Finding[], workspace: Workspace): BaselineMatch {
    const [accepted, outgrown] = [new Map<Finding, BaselineEntry>(), new Map<Finding, BaselineEntry>()];
    for (const [path, inFile] of groupBy(findings.filter(isRecordable), ({ at }) => at.file.path)) {
      const recorded = this.byFile.get(path);
      if (!recorded) continue;
      const [maker, byObject] = [new EntryMaker(workspace, this.folder), groupBy(recorded, makeObjectKey)];
      const found = inFile.map((finding) => ({ finding, entry: maker.describe(finding) }));
      const taken = new Set<BaselineEntry>();
      const pair = (
        pairs: Map<Finding, BaselineEntry>,
        fits: (recorded: BaselineEntry, found: BaselineEntry) => boolean,
      ): void => {
        for (const { finding, entry } of found.filter((each) => !accepted.has(each.finding))) {
          const match = byObject.get(makeObjectKey(entry))?.find((each) => !taken.has(each) && fits(each, entry));
          if (!match) continue;
          taken.add(match);
          pairs.set(finding, match);
        }
      };
      // Equal findings pair first, so that one that has shrunk does not take the entry of another.
      pair(accepted, (a, b) => covers(a, b) && covers(b, a));
      pair(accepted, covers);
      pair(outgrown, overlaps);
    }
    return { accepted, outgrown };
  }
}

function overlaps(recorded: BaselineEntry, found: BaselineEntry): boolean {
  const known = new Set([...recorded.flows, ...recorded.about]);
  return isAtSamePlace(recorded, found) && [...found.flows, ...found.about].some((text) => known.has(text));
}
