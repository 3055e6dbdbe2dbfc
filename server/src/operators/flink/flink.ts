/** The Flink operator. Its clusters are descriptions, and only their Ingress, arguments and session jobs are code. */
import type { Description } from '../../config/operators';
import type { Field } from '../../manifests/field';
import { describeResource, type Resource } from '../../manifests/resource';
import { isPodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import type { Model, Prediction } from '../../model/model';
import { asInferred, predictProgramFlows, predictUrlFlows } from '../../traffic/calls/flows';
import { listTextsOfMap, listTextsOfWords } from '../../traffic/hosts/host-references';
import { defineFamilies } from '../described/family';
import { defineAdapter, defineSystem } from '../described/system';
import { predictRoutedFlows } from '../ingress/routes';
import { listOperatorPods } from '../operator-pods';
import type { Adapter, System } from '../system';
import { describeDeployment } from './deployment';

const DEPLOYMENT = describeDeployment('FlinkDeployment.flink.apache.org', 'spec', '$(name)');
/** A blue-green deployment, whose clusters' names end in `-blue` and `-green` in turn. */
const BLUE_GREEN = describeDeployment(
  'FlinkBlueGreenDeployment.flink.apache.org',
  'spec.template.spec',
  '$(name)-$(any)',
);
const SESSION_JOB = 'FlinkSessionJob.flink.apache.org';

const described = defineSystem('flink', DEPLOYMENT, BLUE_GREEN);

/** A session job has no pods. The operator downloads its jar, and hands that to the session cluster. */
const predictSessionJob: Adapter = (resource) => ({
  flows(model) {
    const jar = resource.root.get('spec', 'job', 'jarURI');
    const operators = listOperatorPods(described, resource, model).filter(isPodGroup);
    return operators
      .flatMap((from) => predictUrlFlows(from, jar.text() ?? '', jar, model))
      .map((flow) => ({ ...flow, resource }));
  },
});

export const flink: System = {
  ...described,
  kinds: {
    [DEPLOYMENT.kind]: predictCluster(DEPLOYMENT, 'spec'),
    [BLUE_GREEN.kind]: predictCluster(BLUE_GREEN, 'spec', 'template', 'spec'),
    [SESSION_JOB]: predictSessionJob,
    'FlinkStateSnapshot.flink.apache.org': () => ({}),
  },
  families: defineFamilies(described, DEPLOYMENT, {
    noun: 'Flink cluster',
    alsoFor: [BLUE_GREEN.kind, SESSION_JOB],
    specs: [{}, { mode: 'standalone' }],
  }),
};

/** @param path Where the resource has the spec of a FlinkDeployment. */
function predictCluster(description: Description, ...path: readonly string[]): Adapter {
  const adapter = defineAdapter(described, description);
  return (resource, context) => {
    const prediction = adapter(resource, context);
    const spec = resource.root.get(...path);
    return {
      ...prediction,
      flows: (model) => [
        ...(prediction.flows?.(model) ?? []),
        ...predictIngressFlows(resource, spec, prediction, model),
        ...predictArgumentFlows(spec, prediction, model),
      ],
    };
  };
}

/** The flows through the Ingress that the operator creates for `ingress`, which leads to the REST API. */
function predictIngressFlows(resource: Resource, spec: Field, { services = [] }: Prediction, model: Model): Flow[] {
  const ingress = [resource.root.get('spec', 'ingress'), spec.get('ingress')].find(({ exists }) => exists);
  const [service] = services;
  const port = service?.ports[0];
  if (!ingress || !service || !port) return [];
  const id = `the Ingress of ${describeResource(resource)}`;
  const entrance = { id, resource, evidence: ingress.keySpan, className: ingress.get('className').text() };
  return predictRoutedFlows(entrance, service, port, model);
}

/**
 * The flows to the sources and sinks in a job's arguments. They are inferred, as no file shows which role opens them.
 */
function predictArgumentFlows(spec: Field, { pods = [] }: Prediction, model: Model): Flow[] {
  const texts = listTextsOfWords(spec.get('job', 'args').items());
  const settings = listTextsOfMap(spec.get('flinkConfiguration'));
  return pods.flatMap((group) => predictProgramFlows(group, texts, model, settings)).map(asInferred);
}
