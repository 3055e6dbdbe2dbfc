import type { Address } from './endpoints';
import { NODES } from './platform';

/** It has an identity of its own, which no selector and no range matches. Only the plugin's kinds can name it. */
export const PLUGIN_PROXY: Address = {
  kind: 'address',
  id: "the network plugin's ingress proxy",
  party: 'proxy',
  ranges: NODES.ranges,
  admittedAs: NODES.admittedAs,
};
