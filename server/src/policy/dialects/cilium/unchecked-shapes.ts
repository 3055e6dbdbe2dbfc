/** The parts of a policy that JobNet does not read. Completion offers their fields, and nothing checks them. */
import type { Check } from '../../../kubernetes/validation/problem';
import { anything, listOf, mapOf, oneOf, struct, unchecked, withHelp } from '../../../kubernetes/validation/shapes';

/** The fields of an entry of `toPorts` that send its connections through Envoy. */
export function describeProxyFields(): Record<string, Check> {
  const tls = describeMap({
    secret: withHelp('The Secret with the certificates.', describeSecret()),
    certificate: withHelp('The key of the certificate in the Secret, if not tls.crt.', anything),
    privateKey: withHelp('The key of the private key in the Secret, if not tls.key.', anything),
    trustedCA: withHelp('The key of the trusted authorities in the Secret, if not ca.crt.', anything),
  });
  const envoyConfig = struct({
    kind: withHelp('Its kind.', oneOf('CiliumEnvoyConfig', 'CiliumClusterwideEnvoyConfig')),
    name: withHelp('Its name.', anything),
  });
  const listener = describeMap({
    name: withHelp('The name of the listener.', anything),
    envoyConfig: withHelp('The object that defines the listener.', envoyConfig),
    priority: withHelp('From 1 to 100. Where several listeners apply, the lowest number wins.', anything),
  });
  return {
    serverNames: withHelp('The only names that a TLS client may ask for.', unchecked(listOf(anything))),
    terminatingTLS: withHelp("How the proxy ends the client's TLS.", tls),
    originatingTLS: withHelp('How the proxy starts TLS to the server.', tls),
    listener: withHelp('An Envoy listener of your own that gets the connections.', listener),
  };
}

export function describeRequest(): Check {
  const header = struct({
    name: withHelp('The name of the header.', anything),
    value: withHelp('The value that it must have.', anything),
    secret: withHelp('A Secret that holds the value.', describeSecret()),
    mismatch: withHelp('What to do with another value, in place of denying.', oneOf('LOG', 'ADD', 'DELETE', 'REPLACE')),
  });
  return describeMap({
    method: withHelp('A regular expression for the method, such as GET.', anything),
    path: withHelp('A regular expression for the path.', anything),
    host: withHelp('A regular expression for the Host header.', anything),
    headers: withHelp('Headers that the request must have, as in "X-Team: ml".', listOf(anything)),
    headerMatches: withHelp('Headers to compare with a value or a Secret.', listOf(header)),
  });
}

export function describeIcmp(): Check {
  const message = struct({
    type: withHelp('The ICMP type, as a number or a name such as EchoRequest.', anything),
    family: withHelp('IPv4 unless it says otherwise.', oneOf('IPv4', 'IPv6')),
  });
  return describeMap({ fields: withHelp('Kinds of message, of which any one will do.', listOf(message)) });
}

export function describeCloudGroup(): Check {
  const aws = struct({
    securityGroupsIds: withHelp('Security groups by their ids.', listOf(anything)),
    securityGroupsNames: withHelp('Security groups by their names.', listOf(anything)),
    labels: withHelp('Instances by their tags.', mapOf(anything)),
    region: withHelp('The region to look in.', anything),
  });
  return describeMap({ aws: withHelp('A group at AWS.', aws) });
}

export function describeAuthentication(): Check {
  const mode = oneOf('required', 'disabled', 'test-always-fail');
  return describeMap({ mode: withHelp('"required" turns mutual authentication on.', mode) });
}

export function describeSpecLabels(): Check {
  const label = struct({
    key: withHelp('The key of the label.', anything),
    value: withHelp('Its value.', anything),
    source: withHelp('Where it comes from, such as k8s.', anything),
  });
  return unchecked(listOf(label));
}

export function describeLog(): Check {
  return describeMap({ value: withHelp('A short text that Hubble shows with each flow.', anything) });
}

function describeSecret(): Check {
  return struct({ name: withHelp('Its name.', anything), namespace: withHelp('Its namespace.', anything) });
}

function describeMap(fields: Readonly<Record<string, Check>>): Check {
  return unchecked(struct(fields));
}
