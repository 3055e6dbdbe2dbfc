/** Reads `spec.plugins`, where each plugin has a list of arguments in the syntax of Go's `flag` package. */
import type { Field, Unknown } from '../../manifests/field';
import { parseGoBoolean } from '../../model/containers';
import type { PortSetting } from '../../model/ports';

type Flags = Readonly<Record<string, string | boolean | PortSetting>>;

const readUsuallyOn = (port: number): PortSetting => port;
const readUsuallyOff = (): boolean | Unknown => false;

/** Each plugin's flags and their defaults. All are listed, because an unknown flag hides every flag that follows it. */
const DEFAULTS = {
  svc: { 'disable-network-policy': readUsuallyOff(), 'publish-not-ready-addresses': false, 'inject-hosts-env': true },
  ssh: { 'ssh-port': readUsuallyOn(22), 'ssh-key-file-path': '', 'ssh-private-key': '', 'ssh-public-key': '' },
  mpi: { master: 'master', worker: 'worker', port: readUsuallyOn(22) },
  pytorch: {
    master: 'master',
    worker: 'worker',
    port: readUsuallyOn(23456),
    'wait-master-enabled': false,
    'wait-master-timeout': 300,
    'wait-master-image': '',
  },
  tensorflow: { ps: 'ps', worker: 'worker', chief: 'chief', evaluator: 'evaluator', port: readUsuallyOn(2222) },
  ray: {
    head: 'head',
    headContainer: 'head',
    worker: 'worker',
    workerContainer: 'worker',
    port: readUsuallyOn(6379),
    dashboardPort: readUsuallyOn(8265),
    clientPort: readUsuallyOn(10001),
  },
};

type Name = keyof typeof DEFAULTS;

export type Plugins = {
  readonly [Plugin in Name]: ((typeof DEFAULTS)[Plugin] & { readonly cause: Field }) | undefined;
};

/**
 * The plugins in force, with those that Volcano's webhook adds. An added plugin's cause is the plugin that implies it.
 */
export function readPlugins(map: Field): Plugins {
  const read = <Plugin extends Name>(
    name: Plugin,
    ...impliedBy: Name[]
  ): ((typeof DEFAULTS)[Plugin] & { cause: Field }) | undefined => {
    // A plugin with a null value is still in the map.
    const cause = [name, ...impliedBy].map((key) => map.get(key)).find(({ entry }) => entry);
    return cause && { ...parseFlags(map.get(name).items(), DEFAULTS[name]), cause };
  };
  return {
    svc: read('svc', 'pytorch', 'tensorflow', 'mpi', 'ray'),
    ssh: read('ssh', 'mpi'),
    mpi: read('mpi'),
    pytorch: read('pytorch'),
    tensorflow: read('tensorflow'),
    ray: read('ray'),
  };
}

/** Parses a plugin's flags. Like Go, it stops at the first word that is not a known flag with a fitting value. */
function parseFlags<Known extends Flags>(words: readonly Field[], defaults: Known): Known {
  let flags = defaults;
  for (let at = 0; at < words.length; at += 1) {
    const [, name = '', inline] = /^--?([^-=][^=]*)(?:=(.*))?$/s.exec(words[at]?.text() ?? '') ?? [];
    if (!Object.hasOwn(defaults, name)) break;
    const type = typeof defaults[name];
    const text = inline ?? (type === 'boolean' ? 'true' : words[(at += 1)]?.text());
    const value = text === undefined ? undefined : (parseValue(text, type) ?? words[at]?.unknown);
    if (value === undefined) break;
    flags = { ...flags, [name]: value };
  }
  return flags;
}

function parseValue(text: string, type: string): Flags[string] | undefined {
  if (type === 'number') return /^\d+$/.test(text) ? Number(text) : undefined;
  return type === 'boolean' ? parseGoBoolean(text) : text;
}
