#include "storage/remote/s3/endpoint.h"

#include <gtest/gtest.h>

#include <random>

#include "support/errors.h"

namespace forage::remote {
namespace {

// An endpoint only works out addresses. It sends nothing.
Endpoint EndpointOf(const std::string& filesystem,
                    const std::map<std::string, std::string>& properties = {}) {
  for (const char* name :
       {"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_REGION", "AWS_DEFAULT_REGION"})
    unsetenv(name);
  Settings settings;
  settings.filesystem = filesystem;
  settings.hadoop_properties = properties;
  const ServerUrl url = ServerUrl::OfFileSystem(settings);
  return {url, StoreProperties(url, settings)};
}

std::string AddressOf(const std::string& filesystem,
                      const std::map<std::string, std::string>& properties = {}) {
  const Endpoint endpoint = EndpointOf(filesystem, properties);
  return endpoint.BucketUrl(endpoint.region()) + ' ' + endpoint.region();
}

}  // namespace

TEST(Endpoint, FollowsS3A) {
  EXPECT_EQ(AddressOf("s3://b"), "https://b.s3.us-east-1.amazonaws.com/ us-east-1");
  EXPECT_EQ(AddressOf("s3://a.b?region=cn-north-1"),
            "https://s3.cn-north-1.amazonaws.com.cn/a.b/ cn-north-1");
  EXPECT_EQ(AddressOf("s3a://b", {{"fs.s3a.endpoint", "s3.amazonaws.com"},
                                  {"fs.s3a.connection.ssl.enabled", "false"},
                                  {"fs.s3a.bucket.b.endpoint.region", "us-gov-west-1"},
                                  {"fs.s3a.endpoint.fips", "true"}}),
            "https://b.s3-fips.us-gov-west-1.amazonaws.com/ us-gov-west-1");
  EXPECT_EQ(AddressOf("s3a://b", {{"fs.s3a.endpoint", "s3.eu-west-2.amazonaws.com"}}),
            "https://b.s3.eu-west-2.amazonaws.com/ eu-west-2");
  EXPECT_EQ(AddressOf("s3a://Old_Name", {{"fs.s3a.endpoint", "http://ceph:7480/"}}),
            "http://ceph:7480/Old_Name/ us-east-1");
  EXPECT_EQ(AddressOf("s3://b?endpoint=http://[::1]:9000/s3"), "http://[::1]:9000/s3/b/ us-east-1");
  EXPECT_EQ(AddressOf("s3://b?endpoint=minio", {{"fs.s3a.connection.ssl.enabled", "false"}}),
            "https://minio/b/ us-east-1");
}

TEST(Endpoint, KnowsOtherClouds) {
  EXPECT_EQ(AddressOf("s3://b?endpoint=oss-cn-hangzhou.aliyuncs.com"),
            "https://b.oss-cn-hangzhou.aliyuncs.com/ cn-hangzhou");
  EXPECT_EQ(AddressOf("oss://b.oss-cn-beijing-internal.aliyuncs.com/x"),
            "https://b.oss-cn-beijing-internal.aliyuncs.com/ cn-beijing");
  EXPECT_EQ(AddressOf("cosn://b",
                      {{"fs.cosn.bucket.region", "ap-beijing"}, {"fs.cosn.userinfo.appid", "125"}}),
            "https://b-125.cos.ap-beijing.myqcloud.com/ ap-beijing");
  EXPECT_EQ(AddressOf("obs://b", {{"fs.obs.endpoint", "obs.cn-north-4.myhuaweicloud.com"}}),
            "https://b.obs.cn-north-4.myhuaweicloud.com/ cn-north-4");
  EXPECT_TRUE(EndpointOf("s3://b?endpoint=a.eu.r2.cloudflarestorage.com").needs_equal_parts());
  EXPECT_THAT([] { EndpointOf("oss://b.cn-beijing.oss-dls.aliyuncs.com"); }, FailsWith("OSS-HDFS"));
}

TEST(Endpoint, FindsTheRegionInAHost) {
  for (const auto& [host, region] : std::map<std::string, std::string>{
           {"s3-us-west-2.amazonaws.com", "us-west-2"},
           {"s3-fips-us-gov-west-1.amazonaws.com", "us-gov-west-1"},
           {"s3.dualstack.us-gov-east-1.amazonaws.com", "us-gov-east-1"},
           {"bucket.vpce-1a2b-3c.s3.ap-south-1.vpce.amazonaws.com", "ap-south-1"},
           {"s3-accelerate.amazonaws.com", ""},
           {"s3-external-1.amazonaws.com", ""},
           {"oss-accelerate.aliyuncs.com", ""},
           {"cos.accelerate.myqcloud.com", ""},
           {"s3.eu-west-1.example.com", ""}}) {
    EXPECT_EQ(RegionInHost(host), region) << host;
  }
}

TEST(Endpoint, NoRegionFromAServerChangesTheDomain) {
  const Endpoint endpoint = EndpointOf("s3://b");
  std::mt19937 random(7);
  int moves = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string region(random() % 5, ' ');
    for (char& letter : region) letter = "ab1-./#?@: \n"[random() % 12];
    if (!endpoint.MayMoveTo(region)) continue;
    ++moves;
    EXPECT_EQ(region.find_first_not_of("ab1-"), std::string::npos) << region;
  }
  EXPECT_GT(moves, 0);
}

TEST(ServerUrl, ALocationIsOnTheSameBucketOfTheSameCloudOnly) {
  Settings settings;
  settings.filesystem = "oss://b/root";
  const ServerUrl url = ServerUrl::OfFileSystem(settings);
  EXPECT_EQ(PathOn(url, "oss://b/root/x"), Path() / "x");
  EXPECT_EQ(PathOn(url, "oss://b.oss-cn-beijing.aliyuncs.com/root/x"), Path() / "x");
  for (const char* other : {"oss://c/root/x", "obs://b/root/x", "s3a://b/root/x", "oss://b/x",
                            "oss://b.cn-beijing.oss-dls.aliyuncs.com/root/x"})
    EXPECT_EQ(PathOn(url, other), std::nullopt) << other;
}

}  // namespace forage::remote
