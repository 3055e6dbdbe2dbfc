/** A Jupyter server that is a plain workload. It makes up a token unless it is given an empty one. */
import { isPort } from '../../kubernetes/ports';
import type { Field } from '../../manifests/field';
import { readCommandLine, readEnvValue } from '../../model/containers';
import type { Listener, PodGroup } from '../../model/endpoints';
import type { System } from '../system';
import { findProcess, mountsPath, type Program } from './processes';

/** The images of Jupyter Docker Stacks add this variable to the server's arguments. */
const EXTRA_ARGUMENTS = 'NOTEBOOK_ARGS';
const OWNER = String.raw`(?:(?:Server|Notebook|Lab)App|(?:Password)?IdentityProvider)\.`;
const TOKEN = matchOption(`${OWNER}token`);
const PASSWORD = matchOption(`${OWNER}(?:hashed_)?password`);
const PORT = matchOption(`(?:${OWNER})?port`);
const ADDRESS = matchOption(`(?:${OWNER})?ip`);
const LOOPBACK = /^(localhost|127\.[\d.]+|::1)$/;
/** A path of Jupyter's configuration, where a mounted file may set a password. */
const CONFIGURATION = /(\/\.|\/etc\/)jupyter(\/|$)|jupyter_\w+_config\./;

const JUPYTER: Program<'tokenless'> = {
  mention: /\.token\b|^NOTEBOOK_ARGS$/,
  roleOf: (container) => (readOption(container, TOKEN) === '' ? 'tokenless' : undefined),
};

export const standaloneJupyter: System = {
  id: 'standalone-jupyter',
  name: 'Jupyter',
  kinds: {},
  admit: admitJupyterPods,
};

function admitJupyterPods(group: PodGroup): PodGroup {
  const container = findProcess(group, JUPYTER)?.container;
  if (!container || readOption(container, PASSWORD) || LOOPBACK.test(readOption(container, ADDRESS) ?? ''))
    return group;
  const port = Number(readOption(container, PORT) ?? readEnvValue(container, 'JUPYTER_PORT') ?? 8888);
  // An operator that knows the port also knows what guards it.
  if (!isPort(port) || group.listeners.some((listener) => listener.port === port)) return group;
  const listener: Listener = {
    port,
    name: 'Jupyter',
    purpose: 'serving',
    runsCode: true,
    mayBeAuthenticated: mountsPath(container, CONFIGURATION),
  };
  return { ...group, listeners: [...group.listeners, listener] };
}

function matchOption(name: string): RegExp {
  return new RegExp(String.raw`--${name}(?:=| +(?!-))([^\s;&|]*)`, 'g');
}

/** The last value that a container gives to an option, without quotes. */
function readOption(container: Field, option: RegExp): string | undefined {
  const words = readCommandLine(container).map((word) => (word.text() === '' ? "''" : word.text()));
  const line = [readEnvValue(container, EXTRA_ARGUMENTS), ...words].join(' ');
  return [...line.matchAll(option)].at(-1)?.[1]?.replace(/["'\\]/g, '');
}
