import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import type { PodGroup } from '../../model/endpoints';
import { inferred, type Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { INTERNET } from '../../model/platform';
import { servingDestinations } from '../downloads/destinations';
import { downloadFlows } from '../downloads/downloads';
import { isPublicName, isStorageScheme } from '../downloads/transfers';
import { withoutCredentials } from '../hosts/named-hosts';
import { callsToHost } from './service-calls';

/** The endpoint of an object store is often written without a scheme. */
const BARE_ENDPOINT = /^[\w.-]+(:\d+|\.(com|net|org|io|svc|local))$/;
const CLOUD_HOST = /\.(amazonaws\.com|googleapis\.com|windows\.net|r2\.cloudflarestorage\.com)$/;
const URL_START = /^([a-z][a-z\d]*):\/\/([^/:?#]+)(?::(\d+))?/i;

/** The flows behind a URL that pods read or write: to a Service, a configured destination or the internet. */
export function urlFlows(from: PodGroup, written: string, field: Field, model: Model): Flow[] {
  const url = BARE_ENDPOINT.test(written) ? `https://${written}` : written;
  const [, scheme, host, port] = URL_START.exec(withoutCredentials(url)) ?? [];
  if (scheme === undefined || host === undefined) return [];
  if (isStorageScheme(scheme)) return downloadFlows(from, isLiteral(host) ? url : `${scheme}://`, field.span, model);
  if (!isLiteral(host)) return [];
  const calls = callsToHost({ host, scheme, port: port === undefined ? undefined : Number(port), field }, from, model);
  return calls.length === 0 && /^https?$/.test(scheme) ? downloadFlows(from, url, field.span, model) : calls;
}

/**
 * The flows to the endpoint that stands in for a cloud's object store. Only a cloud's own name is sure to be public.
 * @param store A URL of what is kept there. A destination that serves it says where an outside endpoint is.
 */
export function endpointFlows(from: PodGroup, endpoint: Field, store: string, model: Model): Flow[] {
  const flows = urlFlows(from, endpoint.text() ?? '', endpoint, model);
  if (flows.some(({ to }) => to !== INTERNET)) return flows;
  if (servingDestinations(store, model).length > 0) return downloadFlows(from, store, endpoint.span, model);
  return flows
    .filter(({ host = '' }) => isPublicName(host))
    .map((flow) => (CLOUD_HOST.test(flow.host ?? '') ? flow : { ...flow, need: inferred(flow.need) }));
}
