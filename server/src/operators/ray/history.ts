/** The bucket to which the history collector of each node sends logs and events. */
import type { Field } from '../../manifests/field';
import type { PodGroup } from '../../model/endpoints';
import type { Flow } from '../../model/flows';
import type { Model } from '../../model/model';
import { predictEndpointFlows } from '../../traffic/calls/flows';
import { predictDownloadFlows } from '../../traffic/downloads/downloads';
import { findHistoryCollector } from './pods';
import type { RayCluster } from './spec';

/** The storage for each `STORAGE_BACKEND`, with the variables that name the bucket and the endpoint. */
const BACKENDS = new Map([
  ['gcs', { scheme: 'gs', bucket: 'GCS_BUCKET', endpoint: undefined }],
  ['s3', { scheme: 's3', bucket: 'S3_BUCKET', endpoint: 'S3_ENDPOINT' }],
  ['azureblob', { scheme: 'abfss', bucket: 'AZURE_STORAGE_CONTAINER', endpoint: 'AZURE_STORAGE_ACCOUNT_URL' }],
  ['aliyunoss', { scheme: 'oss', bucket: 'OSS_BUCKET', endpoint: 'OSS_ENDPOINT' }],
]);

const UPLOADING = {
  reason: 'The history collector uploads logs and events to its bucket.',
  consequence: 'the history of the cluster is lost',
};

export function predictHistoryUploads(cluster: RayCluster, nodes: readonly PodGroup[], model: Model): Flow[] {
  const variables = findHistoryCollector(cluster)?.get('env');
  if (!variables) return [];
  const valueOf = (name = ''): Field | undefined => variables.named(name)?.get('value');
  const chosen = valueOf('STORAGE_BACKEND');
  const backend = BACKENDS.get(chosen?.text()?.toLowerCase() ?? '');
  if (!chosen || !backend) return [];
  const store = `${backend.scheme}://${valueOf(backend.bucket)?.text() ?? ''}`;
  const endpoint = valueOf(backend.endpoint);
  return nodes
    .flatMap((from) =>
      endpoint
        ? predictEndpointFlows(from, endpoint, store, model)
        : predictDownloadFlows(from, store, chosen.span, model),
    )
    .map((flow) => ({ ...flow, need: { ...flow.need, ...UPLOADING } }));
}
