import type { Finding } from './findings';
import { editedTexts, preferredFix } from './proof';
import type { Workspace } from './workspace';

/** Each pass fixes all that it can, and a further one is only needed for what those fixes moved or made fixable. */
const MOST_PASSES = 50;

export interface AppliedFix {
  readonly finding: Finding;
  readonly title: string;
  readonly paths: readonly string[];
}

/**
 * Applies the preferred fix of each wanted finding to the workspace in memory, until none is left.
 * @param canEdit A fix that would change any other file is passed over.
 */
export function fixAll(
  workspace: Workspace,
  isWanted: (finding: Finding) => boolean,
  canEdit: (path: string) => boolean = () => true,
): AppliedFix[] {
  const applied: AppliedFix[] = [];
  for (let pass = 0; pass < MOST_PASSES; pass += 1) {
    const before = applied.length;
    for (const { rule, about, at } of slipsFirst(workspace.findings().filter(isWanted))) {
      // Earlier fixes may have moved or cleared it.
      const alike = workspace.findingsIn(at.file.path).filter((now) => now.rule === rule && now.about === about);
      const finding = alike.find((now) => now.at.start === at.start) ?? alike[0];
      const fix = finding && isWanted(finding) ? preferredFix(workspace, finding) : undefined;
      const texts = editedTexts(fix?.splices ?? []);
      if (!finding || !fix || ![...texts.keys()].every(canEdit)) continue;
      for (const [path, text] of texts) workspace.setFile(path, text);
      applied.push({ finding, title: fix.title, paths: [...texts.keys()] });
    }
    if (applied.length === before) break;
  }
  return applied;
}

/** Correcting slips may open a blocked flow, which then needs no rule of its own. */
function slipsFirst(findings: readonly Finding[]): Finding[] {
  const addsRule = ({ rule }: Finding): number => Number(rule.endsWith('-blocked'));
  return findings.toSorted((a, b) => addsRule(a) - addsRule(b));
}
