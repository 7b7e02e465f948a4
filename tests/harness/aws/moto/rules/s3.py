"""S3: what a new bucket starts with, who may use it and from where, and the public access block."""

import json

import lookup
from call import refuse
from moto.s3.models import s3_backends
from policies import rewritten
from services import Service

BLOCK = ["BlockPublicAcls", "IgnorePublicAcls", "BlockPublicPolicy", "RestrictPublicBuckets"]


def inventory(backend):
    for name, bucket in backend.buckets.items():
        yield f"bucket {name} {bucket.region_name}"
        yield from (f"object {name}/{key}" for key in bucket.keys if backend.get_object(name, key))


s3 = Service("s3", is_global=True, inventory=inventory)


def holder(name):
    """The bucket of that name, in whichever account."""
    place = s3_backends.bucket_accounts.get(name)
    return place and s3_backends[place[1]][place[0]].buckets.get(name)


@s3.before("*")
def _(call):
    bucket = holder(call.get("Bucket"))
    if bucket and call.action != "CreateBucket":
        refuse(bucket.region_name != call.region, "PermanentRedirect", "Use the bucket's own endpoint", 301)
        refuse(bucket.account_id != call.account, "AccessDenied", "Access Denied", 403)
        refuse(lookup.lags(call, bucket.name, "calls"), "NoSuchBucket", "The specified bucket does not exist", 404)


@s3.around("CreateBucket")
def _(call):
    name, given = call["Bucket"], call.get("CreateBucketConfiguration", {})
    is_new, tags = not holder(name), given.pop("Tags", None)
    output = call.moto(params={"Bucket": name, **({"CreateBucketConfiguration": given} if given else {})})
    if is_new:
        rules = [{"ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "AES256"}, "BucketKeyEnabled": False}]
        call.moto("PutBucketEncryption", {"Bucket": name, "ServerSideEncryptionConfiguration": {"Rules": rules}})
        call.moto("PutPublicAccessBlock", {"Bucket": name, "PublicAccessBlockConfiguration": dict.fromkeys(BLOCK, True)})
        call.made("s3:bucket", name)
    if tags:
        call.moto("PutBucketTagging", {"Bucket": name, "Tagging": {"TagSet": tags}})
    return output


@s3.answers("ListBuckets")
def _(call):
    buckets = call.backend("s3").buckets.values()
    return {"Buckets": [{"Name": each.name, "BucketRegion": each.region_name} for each in buckets]}


@s3.before("PutBucketPolicy")
def _(call):
    block = call.moto("GetPublicAccessBlock", {"Bucket": call["Bucket"]})["PublicAccessBlockConfiguration"]
    statements = json.loads(call["Policy"])["Statement"]
    is_public = any(s["Effect"] == "Allow" and s["Principal"] == "*" and "Condition" not in s for s in statements)
    refuse(is_public and block["BlockPublicPolicy"], "AccessDenied", "Prevented by the BlockPublicPolicy setting", 403)


@s3.after("GetBucketPolicy")
def _(call, output):
    output["Policy"] = rewritten(output["Policy"])


# moto loses parts of lifecycle rules, so they are kept here.
@s3.after("PutBucketLifecycleConfiguration")
def _(call, output):
    call.extra(call["Bucket"])["Rules"] = call["LifecycleConfiguration"]["Rules"]


@s3.after("GetBucketLifecycleConfiguration")
def _(call, output):
    output["Rules"] = call.extra(call["Bucket"])["Rules"]
