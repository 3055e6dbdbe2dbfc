/** Reads and merges kubeconfig files as kubectl does. */
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import * as z from 'zod';
import { decodeText } from '../../manifests/encoding';
import { uniqueBy } from '../../util/collections';
import { formatList } from '../../util/words';
import { parseFirstDocument } from './first-document';
import { splitPathList } from './search-path';

export type Kubeconfig = z.output<ReturnType<typeof createSchema>>;
export type ClusterEntry = Kubeconfig['clusters'][number]['cluster'];
export type UserEntry = Kubeconfig['users'][number]['user'];

/* eslint-disable @typescript-eslint/explicit-function-return-type -- The types are inferred from these schemas. */

// To kubectl, a field that is null or empty is the same as one that is absent.
const text = z.preprocess((value) => value ?? '', z.string());
const data = z.union([text, z.array(z.number()).transform((bytes) => Buffer.from(bytes).toString('base64'))]);
const flag = z.preprocess((value) => value ?? false, z.boolean());
const fileIn = (folder: string) => text.transform((name) => name && locateFrom(folder, name));
const listOf = <Item extends z.ZodType>(item: Item) => z.preprocess((value) => value ?? [], z.array(item));
const mapOf = <Value extends z.ZodType>(value: Value) => z.preprocess((map) => map ?? {}, z.record(z.string(), value));
const fields = <Shape extends z.ZodRawShape>(shape: Shape) => z.preprocess((value) => value ?? {}, z.object(shape));

/** @param folder The folder of the kubeconfig, where its relative paths start. */
function createSchema(folder: string) {
  return fields({
    'current-context': text,
    clusters: listOf(fields({ name: text, cluster: createClusterSchema(folder) })),
    users: listOf(fields({ name: text, user: createUserSchema(folder) })),
    contexts: listOf(fields({ name: text, context: fields({ cluster: text, user: text, namespace: text }) })),
  });
}

function createClusterSchema(folder: string) {
  return fields({
    server: text,
    'tls-server-name': text,
    'insecure-skip-tls-verify': flag,
    'certificate-authority': fileIn(folder),
    'certificate-authority-data': data,
    'proxy-url': text,
    'disable-compression': flag,
    extensions: listOf(fields({ name: text, extension: z.unknown().optional() })),
  });
}

function createUserSchema(folder: string) {
  const exec = z.object({
    apiVersion: text,
    // A bare name is looked up on PATH.
    command: text.transform((name) => (path.basename(name) === name ? name : locateFrom(folder, name))),
    args: listOf(text),
    env: listOf(fields({ name: text, value: text })),
    installHint: text,
    provideClusterInfo: flag,
    interactiveMode: text,
  });
  return fields({
    'client-certificate': fileIn(folder),
    'client-certificate-data': data,
    'client-key': fileIn(folder),
    'client-key-data': data,
    token: text,
    tokenFile: fileIn(folder),
    username: text,
    password: text,
    as: text,
    'as-uid': text,
    'as-groups': listOf(text),
    'as-user-extra': mapOf(listOf(text)),
    'auth-provider': z.object({ name: text, config: mapOf(text) }).nullish(),
    exec: exec.nullish(),
  });
}

/* eslint-enable @typescript-eslint/explicit-function-return-type */

export const BLANK_CLUSTER: ClusterEntry = createClusterSchema('').parse({});
export const BLANK_USER: UserEntry = createUserSchema('').parse({});

/** An absolute path stays as it is written, since `..` after a symbolic link does not undo the link. */
function locateFrom(folder: string, name: string): string {
  return path.isAbsolute(name) ? name : path.resolve(folder, name);
}

/** Merges the kubeconfig files that exist. The first file that defines a name gives the whole entry. */
export function loadKubeconfig(): Kubeconfig {
  const named = splitPathList(process.env.KUBECONFIG ?? '');
  const candidates = named.length > 0 ? named : [locateDefaultKubeconfig()];
  const parts = candidates.flatMap((file) => loadFile(file) ?? []);
  if (parts.length === 0) throw new Error(`there is no kubeconfig at ${formatList(candidates, 'or')}`);
  const merge = <Entry extends { name: string }>(pick: (part: Kubeconfig) => Entry[]): Entry[] =>
    uniqueBy(parts.flatMap(pick), ({ name }) => name);
  return {
    'current-context': parts.map((part) => part['current-context']).find(Boolean) ?? '',
    clusters: merge(({ clusters }) => clusters),
    users: merge(({ users }) => users),
    contexts: merge(({ contexts }) => contexts),
  };
}

/** On Windows, kubectl looks in two more home folders before the one that Node knows. */
function locateDefaultKubeconfig(): string {
  const { HOME = '', HOMEDRIVE = '', HOMEPATH = '' } = process.env;
  const locateIn = (home: string): string => path.join(home, '.kube', 'config');
  const others = process.platform === 'win32' ? [HOME, HOMEDRIVE && HOMEPATH && HOMEDRIVE + HOMEPATH] : [];
  return others.filter(Boolean).map(locateIn).find(existsSync) ?? locateIn(homedir());
}

/** Reads one kubeconfig. No error message quotes the file, since it holds credentials. */
function loadFile(file: string): Kubeconfig | undefined {
  if (!existsSync(file)) return undefined;
  const refuse = (why: string): never => {
    throw new Error(`${file} cannot be read as a kubeconfig: ${why}`);
  };
  const { value, fault } = parseFirstDocument(readNamedFile(file, 'kubeconfig'));
  if (fault) return refuse(fault);
  const result = createSchema(path.dirname(file)).safeParse(value);
  if (result.success) return result.data;
  const place = result.error.issues[0]?.path.join('.') ?? '';
  return refuse(`${place || 'its content'} has the wrong type`);
}

/** @param role What the file is, such as the field of the kubeconfig that names it. */
export function readNamedFile(file: string, role: string): string {
  try {
    return decodeText(readFileSync(file));
  } catch (error) {
    throw new Error(`the ${role} ${file} cannot be read (${(error as NodeJS.ErrnoException).code})`, { cause: error });
  }
}
