import { nameSpan } from '../../manifests/resource';
import type { Admission, ServerSigns, WebhookNeed } from '../../model/admission/needs';
import { podCreationOf } from '../../model/admission/requests';
import type { Subject } from '../../model/model';

const SERVER: ServerSigns = { pattern: /spark-?operator/, jobLabel: 'sparkoperator.k8s.io/launched-by-spark-operator' };

/** `spark-submit` has no option for these settings of a role, so the operator's pod webhook applies them. */
const APPLIED_BY_WEBHOOK = `volumeMounts configMaps env envFrom tolerations affinity sidecars initContainers gpu
  securityContext podSecurityContext schedulerName priorityClassName hostNetwork hostAliases dnsConfig lifecycle ports
  nodeSelector terminationGracePeriodSeconds shareProcessNamespace`.split(/\s+/);

export function sparkAdmission({ resource, prediction: { pods = [] } }: Subject): Admission | undefined {
  if (resource.group !== 'sparkoperator.k8s.io') return undefined;
  const spec = resource.root.get('spec', ...(resource.kind.startsWith('Scheduled') ? ['template'] : []));
  const shared = ['sparkConfigMap', 'hadoopConfigMap', 'batchScheduler'].map((key) => spec.get(key));
  const webhookNeeds = pods.map((group): WebhookNeed => {
    const own = APPLIED_BY_WEBHOOK.map((key) => spec.get(group.role ?? '', key));
    const setting = [...own, ...shared].find(({ exists }) => exists);
    return {
      request: podCreationOf(group),
      server: SERVER,
      severity: setting ? 'warning' : 'info',
      evidence: setting?.keySpan ?? nameSpan(resource),
      consequence: setting ? `${setting.path} never reaches the pods` : 'settings that only it applies would be lost',
    };
  });
  return { webhookNeeds };
}
