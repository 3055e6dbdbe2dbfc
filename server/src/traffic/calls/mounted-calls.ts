/** The Services that a mounted configuration file names, as the data sources of Grafana or the upstreams of a proxy. */
import type { Field } from '../../manifests/field';
import type { Node } from '../../manifests/nodes';
import type { PodGroup } from '../../model/endpoints';
import { markInferred, type Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { listMountedFiles } from '../../model/objects';
import { uniqueBy } from '../../util/collections';
import { isCalled, type HostReference } from '../hosts/host-references';
import { predictCallsToHost } from './service-calls';

/** The most characters of a file that is searched. Longer files are dashboards, rules and data. */
const LONGEST_FILE = 50_000;
const ADDRESS =
  /(?<![\w./@$-])(?:([a-z][a-z\d+]{0,20}):\/\/(?:[^\s/@]{1,200}@)?)?([a-z][a-z\d.-]{0,252})(?::(\d{1,5}))?(?![\w-])/g;
const SETTING = /^[\s"'-]*([\w.-]{1,80})["']?\s*[:=\s]/;
const HOLDS_HOST = /(host|hostname|addr|address|endpoint)$/i;

type Mention = Omit<HostReference, 'field'>;

/** Caches the hosts in each file. Many pods mount one file, and each asks again after every edit nearby. */
const MENTIONS = new WeakMap<Node, readonly Mention[]>();

/** The flows to hosts in mounted files. They are only inferred, as a file may be shared or hold unused settings. */
export function predictMountedCalls(from: PodGroup, model: Model): Flow[] {
  if (!from.template.get('spec', 'volumes').exists) return [];
  return listMountedFiles(from.template, from.resource, model.objects)
    .flatMap((field) =>
      listMentionsIn(field).flatMap((mention) => predictCallsToHost({ ...mention, field }, from, model)),
    )
    .filter(({ to }) => to !== from)
    .map((flow) => ({ ...flow, need: markInferred(flow.need) }));
}

function listMentionsIn(file: Field): readonly Mention[] {
  const [{ node }, text] = [file, file.string() ?? ''];
  if (!node || text.length > LONGEST_FILE) return [];
  const mentions =
    MENTIONS.get(node) ?? uniqueBy(text.split('\n').flatMap(readLine), (mention) => JSON.stringify(mention));
  MENTIONS.set(node, mentions);
  return mentions;
}

function readLine(line: string): Mention[] {
  const setting = SETTING.exec(line)?.[1] ?? '';
  if (/^\s*(#|;|\/\/)/.test(line) || !isCalled(setting)) return [];
  return Array.from(line.matchAll(ADDRESS)).flatMap(([, scheme, host = '', port]) => {
    const isBare = scheme === undefined && port === undefined && !/\.svc(\.|$)/.test(host);
    if (isBare && (host === setting || !HOLDS_HOST.test(setting))) return [];
    return { host: host.replace(/\.$/, ''), scheme, port: port === undefined ? undefined : Number(port) };
  });
}
