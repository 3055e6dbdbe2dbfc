import { version } from '../../../../package.json';
import { makeDigest } from '../../analysis/baseline/address';
import { describeTopic, EntryMaker, makeObjectKey } from '../../analysis/baseline/entry';
import { describeGap } from '../../analysis/coverage/wording';
import type { Finding } from '../../analysis/findings/finding';
import type { Workspace } from '../../analysis/workspace';
import { RULE_SUMMARIES, type RuleId } from '../../config/rule-ids';
import type { Severity } from '../../config/severity';
import { isLivePath, type Span } from '../../manifests/source-file';
import { readRegularFile } from '../../sources/disk';
import { getRulePagePath } from '../../sources/paths';
import { groupBy, unique } from '../../util/collections';
import { hideUrlCredentials } from '../../util/url-credentials';
import { printJson, toPrintedPlace } from '../output';
import { countSuppressed, getRepositoryRoot, type CheckResult } from './format';

const LEVELS: Record<Severity, string> = { error: 'error', warning: 'warning', info: 'note', hint: 'note' };

const SUPPRESSIONS = {
  comment: { kind: 'inSource', status: 'accepted', justification: 'An ignore comment silences it.' },
  baseline: { kind: 'external', status: 'accepted', justification: 'It is in the baseline.' },
};

/** Prints SARIF 2.1.0, for code scanning. Hints, which are only offers, and rules that are off are left out. */
export function printSarifResult(result: CheckResult): void {
  const { input, findings, suppressed, listsSuppressed, stale, coverage, fatalGaps, testData } = result;
  const { gaps, ...counts } = coverage;
  const root = getRepositoryRoot(input.paths);
  const all = [
    ...findings.map((finding) => ({ finding, suppressions: [] })),
    ...suppressed.flatMap(({ finding, by }) => (by === 'rules' ? [] : { finding, suppressions: [SUPPRESSIONS[by]] })),
  ].filter(({ finding }) => finding.severity !== 'hint');
  // Equal findings are numbered, and a number must not change because another finding is left out.
  const fingerprints = makeFingerprints(
    all.map(({ finding }) => finding),
    input.workspace,
    root,
  );
  const results = all.filter(({ suppressions }) => listsSuppressed || suppressions.length === 0);
  // SARIF wants `suppressions` on all results or on none.
  const hasSuppressions = results.some(({ suppressions }) => suppressions.length > 0);
  const ids = unique(results.map(({ finding }) => finding.rule));
  const run = {
    tool: { driver: { name: 'JobNet', version, rules: ids.map(describeRule) } },
    columnKind: 'utf16CodeUnits',
    results: results.map(({ finding, suppressions }) => ({
      ruleId: finding.rule,
      ruleIndex: ids.indexOf(finding.rule),
      level: LEVELS[finding.severity],
      message: toMessage(finding.message),
      locations: [toLocation(finding.at, root)],
      // A live object is in no file that a reader of the log could open.
      relatedLocations: finding.related
        .filter((note) => !isLivePath(note.at.file.path))
        .map((note, id) => ({ id, ...toLocation(note.at, root), message: toMessage(note.message) })),
      partialFingerprints: { 'jobnet/v1': fingerprints.get(finding) },
      ...(hasSuppressions && { suppressions }),
    })),
    invocations: [
      {
        executionSuccessful: fatalGaps.size === 0,
        toolExecutionNotifications: gaps.map((gap) => ({
          level: fatalGaps.has(gap) ? 'error' : 'warning',
          message: toMessage(describeGap(gap)),
          locations: gap.at && !isLivePath(gap.at.file.path) ? [toLocation(gap.at, root)] : [],
        })),
      },
    ],
    properties: {
      coverage: { ...counts, ...(testData.length > 0 && { testData }) },
      suppressed: countSuppressed(suppressed),
      ...(stale && { staleBaselineEntries: stale.length }),
    },
  };
  printJson({ $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] });
}

/** A SARIF message, with brackets and braces escaped, as they would make a link and a placeholder. */
function toMessage(text: string): { text: string } {
  // Hide credentials first, since one is no longer recognised whole once it holds an escape.
  return {
    text: hideUrlCredentials(text)
      .replace(/[\\[\]]/g, '\\$&')
      .replace(/[{}]/g, '$&$&'),
  };
}

function toLocation(span: Span, root: string): object {
  const { file, line, column, endLine, endColumn } = toPrintedPlace(span, root);
  return {
    physicalLocation: {
      artifactLocation: { uri: file.split('/').map(encodeURIComponent).join('/') },
      region: { startLine: line, startColumn: column, endLine, endColumn },
    },
  };
}

/** Describes a rule for SARIF. The help is the text of the rule's page, since no address serves it. */
function describeRule(id: RuleId): object {
  const summary = RULE_SUMMARIES[id];
  const page = readRegularFile(getRulePagePath(id))?.replaceAll('\r\n', '\n') ?? summary;
  // A link to another page would lead nowhere from a log.
  const markdown = page
    .replace(/^# .*\s+/, '')
    .replace(/\[([^\]]+)\]\((?!https:)[^)\s]+\)/g, '$1')
    .trim();
  const [opening = summary] = markdown.split('\n\n');
  const [prose = summary] = markdown.split(/\n+## /);
  return {
    id,
    shortDescription: { text: summary },
    fullDescription: { text: opening.replaceAll('\n', ' ') },
    help: { text: prose, markdown },
  };
}

/** An id for each finding, which lasts while lines move, the file is reformatted or the finding spreads. */
function makeFingerprints(findings: readonly Finding[], workspace: Workspace, root: string): Map<Finding, string> {
  const fingerprints = new Map<Finding, string>();
  for (const inFile of groupBy(findings, ({ at }) => at.file.path).values()) {
    const maker = new EntryMaker(workspace, root);
    const alike = groupBy(
      inFile.toSorted((a, b) => a.at.start - b.at.start),
      (finding) => {
        const entry = maker.describe(finding);
        return makeDigest(
          [makeObjectKey(entry), entry.field, entry.content, describeTopic(finding.about, finding)],
          32,
        );
      },
    );
    for (const [id, same] of alike) same.forEach((finding, at) => fingerprints.set(finding, `${id}:${at + 1}`));
  }
  return fingerprints;
}
