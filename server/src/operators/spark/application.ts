import { isPort } from '../../kubernetes/ports';
import type { Field } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';

/** A SparkApplication, or the template that scheduled ones are made from. */
export interface Application {
  readonly resource: Resource;
  readonly spec: Field;
  readonly name: string;
  /** The labels that tell its pods from all others, over all its runs. */
  readonly owner: Readonly<Record<string, string>>;
}

export const SPARK = {
  id: 'spark',
  name: 'Spark',
  operator: {
    image: /(^|\/)spark-operator(\/controller)?([:@]|$)/,
    labels: { 'app.kubernetes.io/name': 'spark-operator' },
  },
};

export const APP_NAME = 'sparkoperator.k8s.io/app-name';

/** A port that `sparkConf` fixes. Zero, which asks for a random one, is none. */
export function configuredPort({ spec }: Application, key: string): number | undefined {
  const port = spec.get('sparkConf', key).integer();
  return isPort(port) ? port : undefined;
}

export function driverPorts(application: Application): { rpc: number; blocks: number; ui: number } {
  return {
    rpc: configuredPort(application, 'spark.driver.port') ?? 7078,
    blocks: configuredPort(application, 'spark.driver.blockManager.port') ?? 7079,
    ui: configuredPort(application, 'spark.ui.port') ?? 4040,
  };
}

/** Where the JMX exporter of a role listens, if it is on. */
export function metricsPort({ spec }: Application, role: string | undefined): number | undefined {
  const monitoring = spec.get('monitoring');
  const isExposed = monitoring.get(role === 'driver' ? 'exposeDriverMetrics' : 'exposeExecutorMetrics').boolean();
  const exporter = monitoring.get('prometheus');
  return isExposed && exporter.exists ? (exporter.get('port').integer() ?? 8090) : undefined;
}

/** Whether `sparkVersion` is known to be this release or a later one. */
export function isAtLeast({ spec }: Application, major: number, minor: number): boolean | undefined {
  const [, written, writtenMinor = '0'] = /^v?(\d+)(?:\.(\d+))?/.exec(spec.get('sparkVersion').text() ?? '') ?? [];
  if (written === undefined) return undefined;
  return Number(written) === major ? Number(writtenMinor) >= minor : Number(written) > major;
}
