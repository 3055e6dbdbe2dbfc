/** What a baseline records of a finding. Users store these values, so a change to one makes old findings new. */
import { posix } from 'node:path';
import { isAtLeast, type Severity } from '../../config/severity';
import { PROTOCOLS, type PortSet } from '../../kubernetes/ports';
import { getDisplayName } from '../../manifests/resource';
import { hideQuotedSecrets } from '../../manifests/secrets/shown-text';
import type { Blockade } from '../../reachability/blockades';
import { compareText, unique } from '../../util/collections';
import { hideUrlCredentials } from '../../util/url-credentials';
import { LOOSE_ENVIRONMENT, QUOTING_RULES, type Finding } from '../findings/finding';
import type { Workspace } from '../workspace';
import { FindingAddresses, type FindingAddress } from './address';

/** A recorded finding. It merges many reports and can grow, so three sorted lists say how far it reached. */
export interface BaselineEntry extends FindingAddress {
  readonly file: string;
  /** The rule's id, which may be any text since a later release may know more rules. */
  readonly rule: string;
  readonly severity: Severity;
  readonly environments: readonly string[];
  /** The flows that the finding says are blocked. */
  readonly flows: readonly string[];
  /** The objects that the finding concerns in other ways, each with what its rule tells findings apart by. */
  readonly about: readonly string[];
}

export class EntryMaker {
  private readonly addresses = new FindingAddresses();

  /** @param folder The folder to which the entries' paths are relative. */
  constructor(
    private readonly workspace: Workspace,
    private readonly folder: string,
  ) {}

  describe(finding: Finding): BaselineEntry {
    const { rule, severity, at, reports } = finding;
    // A broken promise names one witness, so only the whole policy shows whether the breach has widened.
    const takesSpec = rule === 'forbidden-flow-open';
    // In a chart, the report's span is in the rendered text, which parses where the template may not.
    const { object, field, content } = this.addresses.find(reports[0].report.at, takesSpec);
    const about = reports.flatMap((each) => (each.report.blockades?.length ? [] : describeSubject(each, finding)));
    return {
      file: posix.relative(this.folder, at.file.path),
      rule,
      object: hideUrlCredentials(object),
      field: hideUrlCredentials(field),
      content: about.length > 0 ? content : '',
      severity,
      environments: toSortedSet(this.nameEnvironments(finding.environments, at.file.path)),
      flows: toSortedSet(reports.flatMap(({ report }) => report.blockades ?? []).map(describeBlockade)),
      about: toSortedSet(about.filter(Boolean)),
    };
  }

  /**
   * Rebases the names of environments like paths. They start at the workspace root, which depends on where a command
   * runs.
   */
  private nameEnvironments(names: readonly string[], path: string): string[] {
    // Loose objects join whichever environments are related, which does not deploy them any more widely.
    if (names.includes(LOOSE_ENVIRONMENT)) return [LOOSE_ENVIRONMENT];
    const { folder, config } = this.workspace.getRoot(path);
    // What is built from the root itself has the name of that folder, which differs from one clone to the next.
    const isRootItself = (name: string): boolean =>
      name === posix.basename(folder) &&
      config.environments?.[name] === undefined &&
      this.workspace.buildFiles.listNamesIn(posix.join(folder, name)).length === 0;
    return names.map(
      (name) => posix.relative(this.folder, isRootItself(name) ? folder : posix.join(folder, name)) || '.',
    );
  }
}

/** A key that is equal for two entries of one rule in one object. */
export function makeObjectKey({ file, rule, object }: BaselineEntry): string {
  return [file, rule, object].join('\0');
}

/** Whether a finding is no worse and no wider than one that was recorded for its rule and object. */
export function covers(recorded: BaselineEntry, found: BaselineEntry): boolean {
  return (
    isAtSamePlace(recorded, found) &&
    isAtLeast(recorded.severity, found.severity) &&
    includesAll(recorded.environments, found.environments) &&
    includesAll(recorded.flows, found.flows) &&
    includesAll(recorded.about, found.about)
  );
}

/**
 * Whether two entries are about the same text. For blocked flows, any place will do, as the flows say what is broken.
 */
export function isAtSamePlace(recorded: BaselineEntry, found: BaselineEntry): boolean {
  const isOnlyFlows = found.flows.length > 0 && found.about.length === 0;
  return isOnlyFlows || (found.field === recorded.field && found.content === recorded.content);
}

/** What a report says it is about, without a secret or the index of a list item. */
export function describeTopic(about: string, { rule, at }: Finding): string {
  // The topic of a skipped input is the error of a build, with line numbers and the paths of one machine.
  if (rule === 'input-skipped') return '';
  const shown = QUOTING_RULES.includes(rule) ? hideQuotedSecrets(about, at) : about;
  return hideUrlCredentials(shown).replace(/\[\d+\]/g, '[]');
}

function describeSubject(each: Finding['reports'][number], finding: Finding): string {
  const { resource } = each;
  const id = resource ? [resource.namespace, resource.kind, getDisplayName(resource)].filter(Boolean).join('/') : '';
  return [id, describeTopic(each.report.about ?? '', finding)].filter(Boolean).join(': ');
}

function describeBlockade({ flow: { from, to }, gate, closed }: Blockade): string {
  return `${from.id} -> ${to.id} ${describePorts(closed)} (${gate.direction})`;
}

/** Spells out ports for storing. The wording of messages cuts long lists short, and may change. */
function describePorts(ports: PortSet): string {
  return PROTOCOLS.flatMap((protocol) =>
    ports.ranges(protocol).map(([first, last]) => `${first === last ? first : `${first}-${last}`}/${protocol}`),
  ).join(',');
}

function toSortedSet(texts: readonly string[]): string[] {
  return unique(texts.map((text) => hideUrlCredentials(text))).sort(compareText);
}

function includesAll(all: readonly string[], some: readonly string[]): boolean {
  const known = new Set(all);
  return some.every((text) => known.has(text));
}
