/** What an application fetches, reads and writes outside its own pods. */
import type { Field } from '../../manifests/field';
import { readEnvValue } from '../../model/containers';
import { isPodGroup, type PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { asInferred, predictEndpointFlows, predictProgramFlows, predictUrlFlows } from '../../traffic/calls/flows';
import { listTextsOfMap, listTextsOfWords, type GivenText } from '../../traffic/hosts/host-references';
import { listOperatorPods } from '../operator-pods';
import { SPARK, type Application } from './application';

const MAVEN_CENTRAL = 'https://repo1.maven.org/maven2/';
const DEPENDENCY_KEYS = ['spark.jars', 'spark.files', 'spark.submit.pyFiles', 'spark.archives'];
const S3_ENDPOINT = /fs\.s3a\.(?:bucket\.(.+)\.)?endpoint$/;
/** Settings that are not searched for hosts: they say how pods are made or reached, or are read separately. */
const NOT_CALLED = /^spark\.(kubernetes\.(?!file\.upload|driverEnv)|master$|ui\.|driver\.host$|jars\.)/;
const FOR_THE_DRIVER = /^spark\.(eventLog|history|kubernetes|driver)\./;
/** Settings for where tables are kept, which executors read and write. */
const HOLDS_DATA = /(warehouse(\.dir)?|fs\.defaultFS)$/;
const SETTINGS_FILE = /\.(ya?ml|json|conf|properties|toml|sql|py)$/;

export function predictDataFlows(application: Application, driver: PodGroup, executor: PodGroup, model: Model): Flow[] {
  return [
    ...predictDependencyFlows(application, driver, model),
    // The driver usually hands dependencies on, though some settings have executors fetch them too.
    ...predictDependencyFlows(application, executor, model).map(asInferred),
    ...predictSubmissionFlows(application, model),
    ...predictSettingFlows(application, driver, executor, model),
  ];
}

function predictDependencyFlows(application: Application, from: PodGroup, model: Model): Flow[] {
  const { spec } = application;
  const files = [
    spec.get('mainApplicationFile'),
    ...['jars', 'files', 'pyFiles', 'archives'].flatMap((key) => spec.get('deps', key).items()),
    ...DEPENDENCY_KEYS.map((key) => spec.get('sparkConf', key)),
  ];
  const fetched = files.flatMap((field) =>
    listUrlsIn(field).flatMap((url) => predictUrlFlows(from, url, field, model)),
  );
  return [...fetched, ...predictPackageFlows(application, from, model)];
}

/** The flows that fetch Maven packages. Ivy tries each repository in turn, so any one of them may hold the packages. */
function predictPackageFlows({ spec }: Application, from: PodGroup, model: Model): Flow[] {
  const settings = spec.get('sparkConf');
  const packages = [spec.get('deps', 'packages', 0), settings.get('spark.jars.packages')].find((each) => each.text());
  if (!packages) return [];
  const lists = [...spec.get('deps', 'repositories').items(), settings.get('spark.jars.repositories')];
  const listed = lists.flatMap((field) => listUrlsIn(field).flatMap((url) => predictUrlFlows(from, url, field, model)));
  if (lists.some(({ exists }) => exists) || settings.get('spark.jars.ivySettings').exists)
    return listed.map((flow) => ({ ...flow, alternatives: listed.filter((other) => other !== flow) }));
  const mirror = from.containers.map((each) => readEnvValue(each, 'DEFAULT_ARTIFACT_REPOSITORY')).find(Boolean);
  return predictUrlFlows(from, mirror ?? MAVEN_CENTRAL, packages, model);
}

/** The operator's flows for packages, which `spark-submit` resolves too, wherever the operator runs it. */
function predictSubmissionFlows(application: Application, model: Model): Flow[] {
  const { resource } = application;
  return listOperatorPods(SPARK, resource, model)
    .filter(isPodGroup)
    .filter(({ labels }) => labels.get('app.kubernetes.io/component')?.value !== 'webhook')
    .flatMap((operator) => predictPackageFlows(application, operator, model))
    .map((flow) => asInferred({ ...flow, resource }));
}

function predictSettingFlows({ spec }: Application, driver: PodGroup, executor: PodGroup, model: Model): Flow[] {
  const settings = [...listTextsOfMap(spec.get('hadoopConf')), ...listTextsOfMap(spec.get('sparkConf'))].filter(
    ({ setting }) => !NOT_CALLED.test(setting) && !DEPENDENCY_KEYS.includes(setting),
  );
  const stores = settings.flatMap(({ setting, field }) => {
    const endpoint = S3_ENDPOINT.exec(setting);
    const store = `s3a://${endpoint?.[1] ?? ''}`;
    return endpoint ? [driver, executor].flatMap((from) => predictEndpointFlows(from, field, store, model)) : [];
  });
  const others = settings.filter(({ setting }) => !S3_ENDPOINT.test(setting));
  // The driver has the arguments on its command line, where they are read like those of any job.
  const shared = [
    ...others.filter(({ setting }) => !FOR_THE_DRIVER.test(setting)),
    ...listTextsOfWords(spec.get('arguments').items()),
  ];
  const ofExecutors = shared.flatMap((given) => {
    const flows = predictProgramFlows(executor, [given], model);
    return isData(given) ? flows : flows.map(asInferred);
  });
  return [...stores, ...predictProgramFlows(driver, others, model), ...ofExecutors];
}

function isData({ setting, text }: GivenText): boolean {
  if (setting.startsWith('spark.') || setting.startsWith('fs.')) return HOLDS_DATA.test(setting);
  return /\b(s3a?|gs|abfss?|hdfs):\/\//.test(text) && !SETTINGS_FILE.test(text);
}

function listUrlsIn(field: Field): string[] {
  const text = field.text() ?? '';
  return text.includes('://') ? text.split(/,\s*/).filter((url) => !/^(local|file):/.test(url)) : [];
}
