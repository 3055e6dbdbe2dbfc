/**
 * Helm refuses a placeholder in a name, and templates change its text. A plain word or number stands in for each
 * placeholder while Helm runs.
 */
import { isList, toJson, type Json, type Node } from '../../manifests/nodes';
import { unique } from '../../util/collections';
import { mapChildren } from '../tree';
import { getNamespace, type Release } from './release';

const PLACEHOLDER = /‹[^‹›]*›/g;
/** Matches a stand-in. The word is short, so that no template truncates it, and templates may change its case. */
const STAND_IN = /jobnet(\d+)x|(?<!\d)9873(\d\d)(?!\d)/gi;
/**
 * Ports get numbers as stand-ins, as `int` makes a zero of a word. Go would print a million or more with an exponent.
 */
const [FIRST_NUMBER, MOST_NUMBERS] = [987_300, 100];

export class StandIns {
  private readonly placeholders: readonly string[];

  constructor(release: Release) {
    const inline = release.values.flatMap((each) => (typeof each === 'string' ? [] : [toJson(each)]));
    this.placeholders = unique(JSON.stringify([getNamespace(release), release.name, inline]).match(PLACEHOLDER) ?? []);
  }

  /** The JSON of a name or of values of the release, with a stand-in for each placeholder. */
  printJson(value: Json): string {
    const text = JSON.stringify(this.withNumbers(value, ''));
    return text.replace(PLACEHOLDER, (found) => `jobnet${this.placeholders.indexOf(found)}x`);
  }

  hide(text: string): string {
    return JSON.parse(this.printJson(text)) as string;
  }

  /** A value with stand-ins for its placeholders. Undefined if it has a placeholder that the release does not have. */
  hideKnown(value: Json): Json | undefined {
    const isKnown = (JSON.stringify(value).match(PLACEHOLDER) ?? []).every((each) => this.placeholders.includes(each));
    return isKnown ? (JSON.parse(this.printJson(value)) as Json) : undefined;
  }

  /** Puts the placeholders back into parsed output. Put into the text, their quotes and braces could break the YAML. */
  restore(node: Node): Node {
    if (node.kind === 'scalar') {
      const text = String(node.value);
      const value = this.restoreText(text);
      return value === text ? node : { ...node, value };
    }
    const restored = mapChildren(node, (child) => this.restore(child));
    if (restored.kind !== 'map' || restored.entries.every(({ key }) => key.search(STAND_IN) === -1)) return restored;
    return { ...restored, entries: restored.entries.map((entry) => ({ ...entry, key: this.restoreText(entry.key) })) };
  }

  private withNumbers(value: Json | undefined, key: string): Json | undefined {
    if (isList(value)) return value.map((item) => this.withNumbers(item, key) ?? null);
    if (typeof value === 'object' && value !== null) {
      const keyOf = (own: string): string => (/ports$/i.test(key) && !/^(name|protocol)$/.test(own) ? key : own);
      return Object.fromEntries(Object.entries(value).map(([own, item]) => [own, this.withNumbers(item, keyOf(own))]));
    }
    const index = typeof value === 'string' && /ports?$/i.test(key) ? this.placeholders.indexOf(value) : -1;
    return index >= 0 && index < MOST_NUMBERS ? FIRST_NUMBER + index : value;
  }

  private restoreText(text: string): string {
    return text.replace(STAND_IN, (word, ofWord?: string, ofNumber?: string) => {
      const escaped = this.placeholders[Number(ofWord ?? ofNumber)];
      return escaped === undefined ? word : (JSON.parse(`"${escaped}"`) as string);
    });
  }
}
