import type { Field } from '../manifests/field';
import { isLiteral, makePlaceholder } from '../manifests/placeholders';
import type { Truth } from './truth';

export const NAMESPACE_NAME = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
export const NAMESPACE_NAME_LABEL = 'kubernetes.io/metadata.name';
export const APP_NAME_LABEL = 'app.kubernetes.io/name';

export type LabelMap = Readonly<Record<string, string>>;

export interface Label {
  readonly key: string;
  /** Holds a placeholder when it is only known at run time. */
  readonly value: string;
  /** The field that wrote it, or the name of whatever adds it. */
  readonly origin: Field | string;
  /** Only some of the pods have the label, or only some versions of the operator add it. */
  readonly optional?: boolean;
}

/** The labels of a pod group or a namespace. */
export class Labels {
  static readonly NONE = new Labels([], false);
  static readonly UNKNOWN = new Labels([], true);

  /** Keys that are known to be absent, though the labels are open. Only a proof sets it, so it is only declared. */
  declare private readonly lacking?: readonly string[];

  private constructor(
    readonly all: readonly Label[],
    /** There may be more labels than these. */
    readonly open: boolean,
  ) {}

  get(key: string): Label | undefined {
    const { all } = this;
    for (let at = 0; at < all.length; at += 1) if (all[at]?.key === key) return all[at];
    return undefined;
  }

  /** Whether a label that is not among the known ones could still be there. */
  mayHave(key: string): boolean {
    return this.open && !this.lacking?.includes(key);
  }

  /** A copy that may have any further labels, except those with the given keys. */
  withOthersBut(keys: readonly string[]): Labels {
    return Object.assign(new Labels(this.all, true), { lacking: keys });
  }

  /** Adds labels, each replacing an earlier one with its key. */
  with(...layers: readonly (readonly Label[])[]): Labels {
    const byKey = new Map<string, Label>();
    this.all.concat(...layers).forEach((label) => byKey.set(label.key, label));
    const all = Array.from(byKey.values());
    return new Labels(all, this.open || all.some(({ key }) => !isLiteral(key)));
  }
}

/** The labels of a map in a manifest. */
export function readLabels(map: Field): Label[] {
  return map.entries().map((field) => ({ key: field.key, value: toLabelValue(field.text() ?? ''), origin: field }));
}

/** The labels that an operator or controller adds. Keys whose value is undefined are left out. */
export function makeAddedLabels(by: string, values: Readonly<Record<string, string | undefined>>): Label[] {
  const labels: Label[] = [];
  for (const key in values) {
    const value = values[key];
    if (value !== undefined) labels.push({ key, value, origin: by });
  }
  return labels;
}

export function makeOptionalLabels(by: string, values: Readonly<Record<string, string | undefined>>): Label[] {
  return makeAddedLabels(by, values).map(({ key, value, origin }) => ({ key, value, origin, optional: true }));
}

/** Labels that depend on a setting. They are optional while the setting is unknown. */
export function makeLabelsIf(isSet: Truth, by: string, values: LabelMap): Label[] {
  return isSet === 'no' ? [] : (isSet === 'yes' ? makeAddedLabels : makeOptionalLabels)(by, values);
}

export function toLabelMap(labels: readonly Label[]): LabelMap {
  return Object.fromEntries(labels.map(({ key, value }) => [key, value]));
}

export function describeLabels(labels: LabelMap): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(', ');
}

/**
 * Turns `$(name)` into a placeholder: no label may hold it, so something must fill it in. Outside labels it is text.
 */
export function toLabelValue(text: string): string {
  return text.includes('$(') ? text.replace(/(?<!‹)\$\([\w.-]+\)/g, makePlaceholder) : text;
}
