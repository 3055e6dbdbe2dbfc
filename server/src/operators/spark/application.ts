/**
 * An application's settings. What Spark does with them follows its `BasicDriverFeatureStep`,
 * `DriverServiceFeatureStep`, `ExecutorKubernetesCredentialsFeatureStep`, `SparkSubmit` and `MavenUtils`, at
 * no particular release.
 */
import type { Field, Read } from '../../manifests/field';
import type { Resource } from '../../manifests/resource';
import { isUnknown } from '../../manifests/unknown';
import { readPortSetting, type PortSetting } from '../../model/ports';

/** A SparkApplication, or the template that scheduled ones are made from. */
export interface Application {
  readonly resource: Resource;
  readonly spec: Field;
  readonly name: string;
  /** The labels that tell the application's pods from all others, over all its runs. */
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

/** Where `sparkConf` may fix the port on which executors serve blocks. Zero asks for a random one, as does no value. */
export function getBlockManagerPort({ spec }: Application): Field {
  return spec.get('sparkConf', 'spark.blockManager.port');
}

/** The driver's ports. The block port that its pod declares follows the executors' setting; the one in use does not. */
export function getDriverPorts(
  application: Application,
): Record<'rpc' | 'blocks' | 'declaredBlocks' | 'ui', PortSetting> {
  const settings = application.spec.get('sparkConf');
  const blocks = settings.get('spark.driver.blockManager.port');
  return {
    rpc: readPortSetting(settings.get('spark.driver.port'), 7078),
    blocks: readPortSetting(blocks, 7079),
    declaredBlocks: readPortSetting(blocks, readPortSetting(getBlockManagerPort(application), 7079)),
    ui: readPortSetting(settings.get('spark.ui.port'), 4040),
  };
}

/** The port of a role's JMX exporter. Undefined if that is off, and unknown if a template decides. */
export function getExporterPort({ spec }: Application, role: string | undefined): Read<number> {
  const monitoring = spec.get('monitoring');
  const isExposed = monitoring.get(role === 'driver' ? 'exposeDriverMetrics' : 'exposeExecutorMetrics').boolean();
  const exporter = monitoring.get('prometheus');
  if (!isExposed || !exporter.exists) return undefined;
  return isUnknown(isExposed) ? isExposed : readPortSetting(exporter.get('port'), 8090);
}

/** Whether `sparkVersion` is known to be this release or a later one. */
export function isSparkAtLeast({ spec }: Application, major: number, minor: number): boolean | undefined {
  const [, written, writtenMinor = '0'] = /^v?(\d+)(?:\.(\d+))?/.exec(spec.get('sparkVersion').text() ?? '') ?? [];
  if (written === undefined) return undefined;
  return Number(written) === major ? Number(writtenMinor) >= minor : Number(written) > major;
}
