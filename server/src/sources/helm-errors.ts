/** Cuts Helm's errors down to the parts known to quote neither values nor rendered text, which may be secret. */
import { posix } from 'node:path';
import { unique } from '../util/collections';
import { hideUrlCredentials } from '../util/url-credentials';
import { listNames, readRegularFile } from './disk';

const PLACE =
  /(?:error at \(|template: |error on |failed to parse |^(?:Error: )?)([^\s:()"]+\.(?:ya?ml|tpl|txt|json)(?::\d+){0,2})/gm;

const HARMLESS = [
  /(?<=at <)\$?\w*(?:\.\w+)+(?=>)/,
  /nil pointer evaluating/,
  /can't evaluate field/,
  /range can't iterate/,
  /error calling \w+/,
  /wrong type for value; expected [\w.[\]]+; got [\w.[\]]+/,
  /wrong number of args for \w+/,
  /no template "[\w./-]+"/,
  /unexpected (?:EOF|\{\{(?:end|else)\}\})|unclosed action|unterminated quoted string|missing value for \w+/,
  /(?<=yaml: )(?:line \d+: )?(?:did not find|could not find|found|mapping|block sequence) [a-z ]+(?:'.')?/,
  /unknown anchor|invalid map key|cannot unmarshal \w*/,
  /cannot load (?:Chart|values)\.yaml|Chart\.yaml file is missing|library charts are not installable/,
  /validation: chart\.metadata\.\w+(?: is required)?/,
  /chart requires kubeVersion: [\w .,<>=~^|*-]+/,
  /open [^\s:]+: (?:no such file or directory|permission denied)/,
];

/** The text that a template passes to `required` or `fail`, up to the first value that it formats. */
const OWN_MESSAGE = /\b(?:required|fail)\s+(?:\(\s*printf\s+)?["`]([^"`%\\]+)/g;

/**
 * A clause that says where and how `helm template` failed.
 * @param charts The folders of the chart and its dependencies.
 */
export function describeHelmError(stderr: string, charts: readonly string[]): string {
  const error = stderr.slice(Math.max(stderr.search(/^Error: /m), 0));
  // A dependency's fault reads the same in every chart that uses it, so prefer its place, without the outer charts.
  const places = Array.from(error.matchAll(PLACE), ([, each = '']) => each);
  const place = (places.findLast((each) => each.includes('/charts/')) ?? places[0])?.replace(/^.*\/charts\//, '');
  const reason = /execution error at \(.*?\): (.*)/s.exec(error)?.[1];
  const facts = reason === undefined ? listHarmlessParts(error) : listOwnMessageIn(reason, charts, place);
  if (facts.length > 0) return `helm says: ${[...(place ? [place] : []), ...facts].join(': ')}`;
  return `helm failed${place ? ` at ${place}` : ''}. Its message may quote a secret: run "helm template" to see it`;
}

function listHarmlessParts(error: string): string[] {
  const parts = HARMLESS.flatMap((pattern) => pattern.exec(error)?.[0].trim() ?? []);
  return /function ".*" not defined/.test(error) ? [...parts, 'a function is not defined'] : parts;
}

/** As much of the reason as the chart's author wrote out, in the template that failed or in one beside it. */
function listOwnMessageIn(reason: string, charts: readonly string[], place = ''): string[] {
  const folders = unique(['templates', posix.dirname(place.replace(/^[^/]*\//, ''))]);
  const [longest] = folders
    .flatMap((folder) => charts.map((chart) => posix.join(chart, folder)))
    .flatMap((folder) => listNames(folder).map((name) => `${folder}/${name}`))
    .flatMap((path) => Array.from(readRegularFile(path)?.matchAll(OWN_MESSAGE) ?? [], ([, text = '']) => text))
    .filter((text) => reason.startsWith(text))
    .sort((a, b) => b.length - a.length);
  if (longest === undefined) return [];
  const isWhole = /^\s*($|Use --debug)/.test(reason.slice(longest.length));
  return [hideUrlCredentials(longest).replace(/\s+/g, ' ').slice(0, 500) + (isWhole ? '' : '…')];
}
