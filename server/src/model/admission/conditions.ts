/** Decides a webhook's match conditions, where the manifests give every value that they read. */
import { compileCondition, SOME_VALUE, type CelCondition, type PartialMap } from '../../kubernetes/cel/evaluate';
import { every, toTruth, type Truth } from '../../kubernetes/truth';
import type { Field } from '../../manifests/field';
import { isLiteral } from '../../manifests/placeholders';
import { createOpenMap, predictObject, readText } from './request-object';
import type { Request, Webhook } from './webhooks';

const compiled = new WeakMap<Field, CelCondition>();

/**
 * Whether a webhook's match conditions hold for a request. One that meets an error is left to the failure policy: the
 * request is stopped if the webhook fails closed, and skips the webhook if not.
 * @param isConverted Whether the API server may hand the webhook another version of the object.
 */
export function evaluateConditions(webhook: Webhook, request: Request, isConverted: boolean): Truth {
  return every(webhook.conditions, (field) => {
    const expression = field.text() ?? '';
    if (!isLiteral(expression)) return 'unknown';
    const condition = compiled.get(field) ?? compileCondition(expression);
    compiled.set(field, condition);
    const outcome = condition(predictVariables(request, isConverted));
    return outcome === 'error' ? toTruth(webhook.failsClosed) : outcome;
  });
}

function predictVariables(request: Request, isConverted: boolean): PartialMap {
  const { operation, group, version, plural, namespace, owner, pods } = request;
  const [resource, subResource] = plural.split('/');
  const isOwner = request.object === owner.root;
  const kind = isOwner ? owner.kind : pods ? 'Pod' : SOME_VALUE;
  const object = predictObject(request, isConverted);
  // Nothing is known of an object before an update.
  const existing = operation === 'DELETE' ? object : createOpenMap({});
  const converted = { group, version: isConverted ? SOME_VALUE : version } as const;
  return createOpenMap({
    object: operation === 'DELETE' ? null : object,
    oldObject: operation === 'CREATE' ? null : existing,
    request: createOpenMap({
      operation,
      namespace: namespace === '' ? undefined : readText(namespace),
      ...(isOwner && owner.root.get('metadata', 'name').exists && { name: readText(owner.name) }),
      kind: createOpenMap({ ...converted, kind }),
      resource: createOpenMap({ ...converted, resource }),
      subResource,
      requestKind: createOpenMap({ group, version, kind }),
      requestResource: createOpenMap({ group, version, resource }),
      requestSubResource: subResource,
      dryRun: false,
    }),
  });
}
