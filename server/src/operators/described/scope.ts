/** Gives the paths and references of a description their values in one resource. */
import type { PortValue } from '../../config/operators';
import { isWord, substitute, type Word } from '../../config/references';
import type { LabelMap } from '../../kubernetes/labels';
import { isPort } from '../../kubernetes/ports';
import type { Field } from '../../manifests/field';
import { ANY, HASH, INDEX, NONZERO, TIME } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import type { Read, Unknown } from '../../manifests/unknown';

export class Scope {
  constructor(
    readonly resource: Resource,
    /** The item that `each` is on. */
    private readonly item?: Field,
    private readonly role?: string,
  ) {}

  field(path: string): Field {
    const [first = '', ...rest] = path.split('.');
    const start = first === 'item' && this.item ? this.item : this.resource.root.get(first);
    return start.get(...rest.map((step) => (/^\d+$/.test(step) ? Number(step) : step)));
  }

  fields(paths: string | readonly string[] = []): Field[] {
    return [paths].flat().map((path) => this.field(path));
  }

  /** Undefined when it refers to a field that is not set. */
  text(text: string): string | undefined {
    return substitute(text, (name) => (isWord(name) ? this.words()[name] : this.field(name).text()));
  }

  /** Leaves out the labels whose value refers to a field that is not set. */
  labels(texts: LabelMap = {}): LabelMap {
    return Object.fromEntries(
      Object.entries(texts).flatMap(([key, text]) => {
        const value = this.text(text);
        return value === undefined ? [] : [[key, value]];
      }),
    );
  }

  port(value: PortValue): Read<number> {
    const port = typeof value === 'number' ? value : Number(this.text(value));
    return isPort(port) ? port : this.unknownIn(String(value));
  }

  /** The first field that a text refers to and a template fills in. */
  private unknownIn(text: string): Unknown | undefined {
    let unknown: Unknown | undefined;
    substitute(text, (name) => {
      if (!isWord(name)) unknown ??= this.field(name).unknown;
      return '';
    });
    return unknown;
  }

  private words(): Record<Word, string | undefined> {
    const { name, namespace } = this.resource;
    return { name, namespace, role: this.role, index: INDEX, nonzero: NONZERO, time: TIME, hash: HASH, any: ANY };
  }
}
