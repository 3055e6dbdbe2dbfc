import { expect } from 'vitest';
import { listEndpointsNamed } from '../../server/src/analysis/connections';
import { proveFixes } from '../../server/src/analysis/fixes/offers';
import { computeEditedTexts } from '../../server/src/analysis/splices';
import { Workspace } from '../../server/src/analysis/workspace';
import { isAtLeast, type Severity } from '../../server/src/config/severity';
import { PortSet, type Protocol } from '../../server/src/kubernetes/ports';
import { judgePorts } from '../../server/src/reachability/access';
import { evaluateConnection } from '../../server/src/reachability/evaluate';
import { yaml } from './manifests';

export const ROOT = '/repo';

/** By path below the root: text, one object, or a list of objects. */
export type Files = Record<string, string | object>;

export function textOf(contents: string | object) {
  return typeof contents === 'string' ? contents : yaml(...[contents].flat());
}

/** Analyses files in memory. A list of objects stands for one file, `all.yaml`. */
export function analyse(files: Files | object[]) {
  return new Analysed(Array.isArray(files) ? { 'all.yaml': files } : files);
}

/** The questions that tests ask. Each also fails the test if a rule or an adapter threw. */
export class Analysed {
  readonly workspace = new Workspace({ roots: [ROOT] });

  constructor(files: Files) {
    for (const [path, contents] of Object.entries(files)) this.write(path, contents);
  }

  write(path: string, contents: string | object) {
    this.workspace.setFile(`${ROOT}/${path}`, textOf(contents));
    return this;
  }

  text(path = 'all.yaml') {
    return this.workspace.file(`${ROOT}/${path}`)!.text;
  }

  get model() {
    return this.checked().listEnvironments()[0].model;
  }

  /** Every finding from a severity up, as "severity rule". Compare the whole list, so that an extra one fails too. */
  findings(floor: Severity = 'warning') {
    return this.checked()
      .listFindings()
      .filter(({ severity }) => isAtLeast(severity, floor))
      .map(({ severity, rule }) => `${severity} ${rule}`);
  }

  /** The first finding of a rule, with the file and the text that it marks. */
  finding(rule: string) {
    const finding = this.checked()
      .listFindings()
      .find((each) => each.rule === rule);
    expect(finding, `a finding of ${rule}`).toBeDefined();
    const { file, start, end } = finding!.at;
    return { ...finding!, path: file.path.slice(ROOT.length + 1), marked: file.text.slice(start, end) };
  }

  /** What the proved fixes do, the preferred one first. */
  fixes(rule: string) {
    return this.corrections(rule).map(({ action }) => action);
  }

  /** All that the user is offered, with what each gives up. */
  fixTitles(rule: string) {
    return Array.from(proveFixes(this.workspace, this.finding(rule)), ({ title }) => title);
  }

  /** Applies the preferred fix, or the first whose title contains some text. */
  fix(rule: string, title = '') {
    const fixes = this.corrections(rule);
    const fix = fixes.find((each) => each.title.includes(title));
    expect(fix, `a fix for ${rule} among ${JSON.stringify(fixes.map((each) => each.title))}`).toBeDefined();
    for (const [path, text] of computeEditedTexts(fix!.splices)) this.workspace.setFile(path, text);
    return this;
  }

  /** The ends are written as for `jobnet reach`. */
  reach(from: string, to: string, port: number, protocol: Protocol = 'TCP') {
    const { model } = this;
    const [source, destination] = [from, to].map(
      (end) => listEndpointsNamed(end, model)[0] ?? expect.fail(`no ${end}`),
    );
    return judgePorts(evaluateConnection(model, source, destination), PortSet.of(port, protocol));
  }

  podIds() {
    return this.model.listAllPods().map(({ id }) => id);
  }

  group(id: string) {
    return this.model.listAllPods().find((group) => group.id === id) ?? expect.fail(`no ${id} in ${this.podIds()}`);
  }

  labels(id: string) {
    return Object.fromEntries(this.group(id).labels.all.map(({ key, value }) => [key, value]));
  }

  /** The fixes that clear the finding itself. */
  private corrections(rule: string) {
    return [...proveFixes(this.workspace, this.finding(rule))].filter(({ isWorkaround }) => !isWorkaround);
  }

  private checked() {
    expect(this.workspace.listFailures().map(({ message }) => message)).toEqual([]);
    return this.workspace;
  }
}
