/** What an application fetches, reads and writes outside its own pods. */
import type { Field } from '../../manifests/field';
import { envValue } from '../../model/containers';
import { isPodGroup, type PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { asInferred, endpointFlows, programFlows, urlFlows } from '../../traffic/calls/flows';
import { textsOfMap, textsOfWords, type GivenText } from '../../traffic/hosts/host-references';
import { operatorPods } from '../operator-pods';
import { SPARK, type Application } from './application';

const MAVEN_CENTRAL = 'https://repo1.maven.org/maven2/';
const DEPENDENCY_KEYS = ['spark.jars', 'spark.files', 'spark.submit.pyFiles', 'spark.archives'];
const S3_ENDPOINT = /fs\.s3a\.(?:bucket\.(.+)\.)?endpoint$/;
/** These say how pods are made or reached, or are read apart from the rest. */
const NOT_CALLED = /^spark\.(kubernetes\.(?!file\.upload|driverEnv)|master$|ui\.|driver\.host$|jars\.)/;
const FOR_THE_DRIVER = /^spark\.(eventLog|history|kubernetes|driver)\./;
/** Where tables are kept, which executors read and write. */
const HOLDS_DATA = /(warehouse(\.dir)?|fs\.defaultFS)$/;
const SETTINGS_FILE = /\.(ya?ml|json|conf|properties|toml|sql|py)$/;

export function dataFlows(application: Application, driver: PodGroup, executor: PodGroup, model: Model): Flow[] {
  return [
    ...dependencyFlows(application, driver, model),
    // The driver usually hands dependencies on, though some settings have executors fetch them too.
    ...dependencyFlows(application, executor, model).map(asInferred),
    ...submissionFlows(application, model),
    ...settingFlows(application, driver, executor, model),
  ];
}

function dependencyFlows(application: Application, from: PodGroup, model: Model): Flow[] {
  const { spec } = application;
  const files = [
    spec.get('mainApplicationFile'),
    ...['jars', 'files', 'pyFiles', 'archives'].flatMap((key) => spec.get('deps', key).items()),
    ...DEPENDENCY_KEYS.map((key) => spec.get('sparkConf', key)),
  ];
  const fetched = files.flatMap((field) => urlsIn(field).flatMap((url) => urlFlows(from, url, field, model)));
  return [...fetched, ...packageFlows(application, from, model)];
}

/** Ivy tries each repository in turn, so any one of them may hold the packages. */
function packageFlows({ spec }: Application, from: PodGroup, model: Model): Flow[] {
  const settings = spec.get('sparkConf');
  const packages = [spec.get('deps', 'packages', 0), settings.get('spark.jars.packages')].find((each) => each.text());
  if (!packages) return [];
  const lists = [...spec.get('deps', 'repositories').items(), settings.get('spark.jars.repositories')];
  const listed = lists.flatMap((field) => urlsIn(field).flatMap((url) => urlFlows(from, url, field, model)));
  if (lists.some(({ exists }) => exists) || settings.get('spark.jars.ivySettings').exists)
    return listed.map((flow) => ({ ...flow, alternatives: listed.filter((other) => other !== flow) }));
  const mirror = from.containers.map((each) => envValue(each, 'DEFAULT_ARTIFACT_REPOSITORY')).find(Boolean);
  return urlFlows(from, mirror ?? MAVEN_CENTRAL, packages, model);
}

/** `spark-submit` resolves the packages too, wherever the operator runs it. */
function submissionFlows(application: Application, model: Model): Flow[] {
  const { resource } = application;
  return operatorPods(SPARK, resource, model)
    .filter(isPodGroup)
    .filter(({ labels }) => labels.get('app.kubernetes.io/component')?.value !== 'webhook')
    .flatMap((operator) => packageFlows(application, operator, model))
    .map((flow) => asInferred({ ...flow, resource }));
}

function settingFlows({ spec }: Application, driver: PodGroup, executor: PodGroup, model: Model): Flow[] {
  const settings = [...textsOfMap(spec.get('hadoopConf')), ...textsOfMap(spec.get('sparkConf'))].filter(
    ({ setting }) => !NOT_CALLED.test(setting) && !DEPENDENCY_KEYS.includes(setting),
  );
  const stores = settings.flatMap(({ setting, field }) => {
    const endpoint = S3_ENDPOINT.exec(setting);
    const store = `s3a://${endpoint?.[1] ?? ''}`;
    return endpoint ? [driver, executor].flatMap((from) => endpointFlows(from, field, store, model)) : [];
  });
  const others = settings.filter(({ setting }) => !S3_ENDPOINT.test(setting));
  // The driver has the arguments on its command line, where they are read like those of any job.
  const shared = [
    ...others.filter(({ setting }) => !FOR_THE_DRIVER.test(setting)),
    ...textsOfWords(spec.get('arguments').items()),
  ];
  const ofExecutors = shared.flatMap((given) => {
    const flows = programFlows(executor, [given], model);
    return isData(given) ? flows : flows.map(asInferred);
  });
  return [...stores, ...programFlows(driver, others, model), ...ofExecutors];
}

function isData({ setting, text }: GivenText): boolean {
  if (setting.startsWith('spark.') || setting.startsWith('fs.')) return HOLDS_DATA.test(setting);
  return /\b(s3a?|gs|abfss?|hdfs):\/\//.test(text) && !SETTINGS_FILE.test(text);
}

function urlsIn(field: Field): string[] {
  const text = field.text() ?? '';
  return text.includes('://') ? text.split(/,\s*/).filter((url) => !/^(local|file):/.test(url)) : [];
}
