import { identityOf } from '../manifests/resource';
import { INTERNET } from '../model/platform';
import { blockedFlowRule } from './support/blocked-flow';

export const egressBlocked = blockedFlowRule({
  id: 'egress-blocked',
  kind: 'download',
  about: ({ resource, to }) => `${identityOf(resource)} ${to.id}`,
  fixTitle: ({ flow: { to, ports } }) =>
    `Allow egress to ${to === INTERNET ? 'public addresses' : to.id} on ${String(ports)}`,
});
