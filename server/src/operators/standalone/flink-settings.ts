/** Reads the settings of a Flink process from wherever its container is given them. */
import { parseEmbeddedYaml } from '../../manifests/embedded';
import type { Field, Read, Unknown } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import { listVariables, readCommandLine } from '../../model/containers';
import type { Objects } from '../../model/objects';
import { lookUpPath } from '../described/paths';
import type { Process } from './processes';

const FILE_NAMES = ['config.yaml', 'flink-conf.yaml'];
const CONFIGURATION_FOLDER = /flink\/conf(\/?|\/(config|flink-conf)\.yaml)$/;

export interface FlinkSettings {
  /** The value of the first key that is set. Unknown if it is a template, or may be set where the files do not show. */
  readonly get: (...keys: readonly string[]) => Read<string>;
  /** A mounted file replaces the image's own, which is what fixes the blob port. */
  readonly hasOwnFile: boolean;
}

interface SettingsSource {
  readonly field: Field;
  readonly valueOf: (key: string) => string | undefined;
}

export function readFlinkSettings(
  { container, group: { resource, template } }: Process<string>,
  objects: Objects,
): FlinkSettings {
  const variables = listVariables(container, resource, objects);
  const properties = variables.find(({ name }) => name === 'FLINK_PROPERTIES')?.value;
  const mounts = container
    .get('volumeMounts')
    .items()
    .filter((mount) => CONFIGURATION_FOLDER.test(mount.get('mountPath').text() ?? ''));
  const files = mounts.map((mount) => {
    const volume = template.get('spec', 'volumes').named(mount.get('name').text() ?? '');
    const map = objects.resolve(
      resource,
      'ConfigMap',
      resource.namespace,
      volume?.get('configMap', 'name').text() ?? '',
    );
    return { mount, file: FILE_NAMES.map((name) => map?.root.get('data', name)).find((file) => file?.exists) };
  });
  // The strongest source comes first.
  const sources: SettingsSource[] = [
    ...readCommandLine(container).map((field) => ({
      field,
      valueOf: (key: string) => findOptionIn(field.text() ?? '', key),
    })),
    ...variables.map(({ name, value }) => ({
      field: value,
      valueOf: (key: string) => (namesKey(name, key) ? value.text() : undefined),
    })),
    ...[properties, ...files.map(({ file }) => file)].flatMap((field) =>
      field ? { field, valueOf: (key: string) => findSettingIn(field, key) } : [],
    ),
  ];
  const unseen = [
    ...(properties && !/^\s*[\w.-]+:/m.test(properties.text() ?? '') ? [properties] : []),
    ...files.flatMap(({ mount, file }) => (file ? [] : mount)),
  ];
  const get = (...keys: readonly string[]): string | Unknown | undefined => {
    for (const key of keys) {
      for (const { field, valueOf } of sources) {
        const value = valueOf(key);
        if (value !== undefined) return isLiteral(value) && !value.includes('$') ? value : { templated: field };
      }
    }
    return unseen[0] && { templated: unseen[0] };
  };
  return { get, hasOwnFile: mounts.length > 0 };
}

/** The value of `-Dkey=value`, alone or in a script. */
function findOptionIn(text: string, key: string): string | undefined {
  return new RegExp(String.raw`(?:^|\s|-D)${key.replaceAll('.', '\\.')}=["']?(‹[^›]*›|[^\s"']+)`).exec(text)?.[1];
}

/** Whether the official image, or Bitnami's, turns a variable into the setting `key`. */
function namesKey(variable: string, key: string): boolean {
  if (variable === 'JOB_MANAGER_RPC_ADDRESS') return key === 'jobmanager.rpc.address';
  return variable === `FLINK_CFG_${key.replaceAll('-', '__').replaceAll('.', '_').toUpperCase()}`;
}

/** A setting in a file. The older format is not quite YAML, so the last line with the whole key is looked for first. */
function findSettingIn(file: Field, key: string): string | undefined {
  const line = (file.text() ?? '').split('\n').findLast((each) => each.trimStart().startsWith(`${key}: `));
  const value = line?.slice(line.indexOf(': ') + 2).replace(/\s#.*|["']/g, '');
  return value?.trim() ?? lookUpPath(parseEmbeddedYaml(file), key)?.text();
}
