/** Gives the paths and references of a description their values in one resource. */
import type { PortValue } from '../../config/operator-values';
import { isWord, substituteReferences, type ReferenceWord } from '../../config/references';
import type { LabelMap } from '../../kubernetes/labels';
import { isPort } from '../../kubernetes/ports';
import type { Field, Read, Unknown } from '../../manifests/field';
import { ANY, HASH, INDEX, NONZERO, TIME } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import { parsePortList } from '../frameworks/port-lists';
import { findFlagField, findUnknownAt, parseSteps, takeStep, type PathStep } from './paths';

/** What is known of the pod group that some bindings are for. */
interface GroupFacts {
  /** The item that `each` is on. */
  readonly item?: Field | undefined;
  readonly role?: string | undefined;
  readonly template?: Field;
  readonly isReplicated?: boolean;
}

const RUN_TIME_WORDS = { index: INDEX, nonzero: NONZERO, time: TIME, hash: HASH, any: ANY };

export class Bindings {
  constructor(
    readonly resource: Resource,
    private readonly group: GroupFacts = {},
  ) {}

  with(facts: GroupFacts): Bindings {
    return new Bindings(this.resource, { ...this.group, ...facts });
  }

  /**
   * The field at a path. Of several with `|` between them: the first with a value, else one that a template may fill
   * in.
   */
  field(path: string): Field {
    if (!path.includes('|')) return this.follow(parseSteps(path));
    const fields = this.fields(path.split('|'));
    const chosen = fields.find((field) => field.text() !== undefined) ?? fields.find((field) => field.exists);
    return chosen ?? fields.find(findUnknownAt) ?? this.field(path.slice(0, path.indexOf('|')));
  }

  fields(paths: string | readonly string[] = []): Field[] {
    return typeof paths === 'string' ? [this.field(paths)] : paths.map((path) => this.field(path));
  }

  /** Fills in the references of a text. Undefined when one names a field that is not set. */
  text(text: string): string | undefined {
    return substituteReferences(text, (name) => (isWord(name) ? this.word(name) : this.field(name).text()));
  }

  /** Fills in the references of labels, and leaves out those that name a field that is not set. */
  labels(texts: LabelMap = {}): LabelMap {
    const labels: Record<string, string> = {};
    for (const [key, text] of Object.entries(texts)) {
      const value = this.text(text);
      if (value !== undefined) labels[key] = value;
    }
    return labels;
  }

  /** Reads a port. Of a range it takes the first, as a server does if that is free. */
  port(value: PortValue): Read<number> {
    if (typeof value === 'number') return value;
    const text = this.read(value);
    if (typeof text !== 'string') return text;
    return isPort(Number(text)) ? Number(text) : parsePortList(text)?.ports.ranges('TCP')[0]?.[0];
  }

  /** As `text`, but unknown if a template fills in a field that it refers to. */
  read(text: string): Read<string> {
    const unknowns: Unknown[] = [];
    const result = substituteReferences(text, (name) => {
      if (isWord(name)) return this.word(name);
      const field = this.field(name);
      const unknown = findUnknownAt(field);
      if (unknown) unknowns.push(unknown);
      return field.text();
    });
    return unknowns[0] ?? result;
  }

  word(word: ReferenceWord): string | undefined {
    if (word === 'name' || word === 'namespace' || word === 'version') return this.resource[word];
    if (word === 'ordinal') return this.group.isReplicated === false ? '0' : INDEX;
    return word === 'role' ? this.group.role : RUN_TIME_WORDS[word];
  }

  private follow(steps: readonly PathStep[]): Field {
    const { item, template } = this.group;
    const [first = '', second] = steps;
    if (first === 'flag' && template && typeof second === 'string') {
      const flag = findFlagField(template.get('spec', 'containers').items(), second);
      if (flag) return flag;
    }
    const start = (first === 'item' && item) || (first === 'pod' && template?.get('spec'));
    return steps.reduce((field, step, at) => (at === 0 && start ? start : takeStep(field, step)), this.resource.root);
  }
}
