import type { Doubt } from '../../manifests/doubt';
import { describeResource, type Resource } from '../../manifests/resource';
import { contains, toVisibleSpan, type Span } from '../../manifests/source-file';
import { compareText } from '../../util/collections';
import { formatList } from '../../util/words';
import type { Environment } from '../environment';

interface Count {
  environment: Environment;
  current: number;
  most: number;
}

/**
 * Counts things that come from resources, and counts once what several environments make from the same text. Overlays
 * rename objects, so it is the place of a resource that tells. Add the things of one environment after another.
 */
export class Tally {
  total = 0;
  private readonly byPath = new Map<string, Map<number | string, Count>>();

  add(environment: Environment, { file, root, provenance, kind }: Resource, things = 1): void {
    if (things === 0) return;
    const counts = this.byPath.get(file.path) ?? new Map<number | string, Count>();
    if (counts.size === 0) this.byPath.set(file.path, counts);
    // Other values move the objects within Helm's output, so those go by kind and not by offset.
    const key = provenance === 'helm' ? kind : (root.node?.start ?? 0);
    const count = counts.get(key) ?? { environment, current: 0, most: 0 };
    if (count.most === 0) counts.set(key, count);
    count.current = count.environment === environment ? count.current + things : things;
    count.environment = environment;
    if (count.current <= count.most) return;
    this.total += count.current - count.most;
    count.most = count.current;
  }
}

export interface CoverageGap extends Doubt {
  /** How many flows the gap leaves unchecked. */
  readonly flows: number;
  /** The kinds of policy, job and webhook in a local source that could not be read. With any, the check has failed. */
  readonly lostKinds: readonly string[];
}

interface GapEntry {
  readonly doubt: Doubt;
  readonly flows: Tally;
  readonly lostKinds: Set<string>;
  /** The objects concerned, for a cause that speaks of a whole kind. */
  readonly objects: Set<string>;
}

/** Gathers doubts into one gap for each cause. */
export class GapList {
  private readonly entries: GapEntry[] = [];
  private readonly byKey = new Map<string, GapEntry>();
  private readonly documents = new Map<string, { readonly span: Span; readonly entry: GapEntry }[]>();

  /** Adds a doubt, and returns the gap that it belongs to. */
  add(doubt: Doubt): GapEntry {
    const keys = listKeys(doubt);
    const known = keys.map((key) => this.byKey.get(key)).find((each) => each) ?? this.findDocumentAround(doubt.at);
    const entry = known ?? { doubt, flows: new Tally(), lostKinds: new Set(), objects: new Set() };
    if (!known) this.entries.push(entry);
    for (const key of keys) this.byKey.set(key, entry);
    return entry;
  }

  /** Adds the doubt about a broken document. Every later doubt about that text joins the same gap. */
  addDocument(doubt: Doubt, span: Span): GapEntry {
    const entry = this.add(doubt);
    const others = this.documents.get(span.file.path) ?? [];
    others.push({ span, entry });
    this.documents.set(span.file.path, others);
    return entry;
  }

  addObjectOfKind(doubt: Doubt, resource: Resource): void {
    this.add(doubt).objects.add(describeResource(resource));
  }

  /** The gaps, in the order of their places. */
  listGaps(): CoverageGap[] {
    return this.entries
      .map(({ doubt: { cause, remedy, at }, flows, lostKinds, objects }) => ({
        cause: objects.size > 0 ? `${cause} This concerns ${formatList([...objects].sort(compareText))}.` : cause,
        remedy,
        at: at && toVisibleSpan(at),
        flows: flows.total,
        lostKinds: [...lostKinds],
      }))
      .sort(
        (a, b) =>
          compareText(a.at?.file.path ?? '', b.at?.file.path ?? '') ||
          (a.at?.start ?? 0) - (b.at?.start ?? 0) ||
          compareText(a.cause, b.cause),
      );
  }

  private findDocumentAround(at: Span | undefined): GapEntry | undefined {
    return at && this.documents.get(at.file.path)?.find(({ span }) => contains(span, at.file.path, at.start))?.entry;
  }
}

/**
 * The keys under which doubts merge. Overlays rename the objects of a base, and a doubt about the base is still one
 * gap.
 */
function listKeys({ cause, at }: Doubt): string[] {
  if (!at) return [cause];
  const { file, start, end } = toVisibleSpan(at);
  const place = `${start} ${file.path} ${cause.replace(/^(\w+) "[^"]*"/, '$1')}`;
  // An empty span stands for a whole file, which the cause need not name.
  return end === 0 ? [place] : [cause, place];
}
