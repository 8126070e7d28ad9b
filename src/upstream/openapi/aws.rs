//! What AWS's protocols take for granted, and the files made from its models leave out.

use serde_json::Value;
use url::Url;

use super::xml::Dialect;

fn is_provider(root: &Value) -> bool {
    root["info"]["x-providerName"] == "amazonaws.com"
}

pub fn has_buckets(root: &Value) -> bool {
    root["paths"].as_object().is_some_and(|paths| paths.keys().any(|key| key.starts_with("/{Bucket}")))
}

/// S3's clients put the bucket in the host, where the file has it in the path.
pub fn bucket(url: &Url) -> Option<&str> {
    let host = url.host_str()?;
    let service = host.strip_suffix(".cn").unwrap_or(host).strip_suffix("amazonaws.com")?;
    service.rfind(".s3.").or(service.rfind(".s3-")).map(|end| &host[..end])
}

pub fn xml_dialect<'a>(root: &Value, operation: &'a Value) -> Dialect<'a> {
    match operation["x-aws-operation-name"].as_str() {
        _ if !is_provider(root) => Dialect::OpenApi,
        Some(action) if root["info"]["x-serviceName"] != "ec2" => Dialect::AwsQuery(action),
        _ => Dialect::Aws,
    }
}
