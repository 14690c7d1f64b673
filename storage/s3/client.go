package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// noRegion stands in when the user has set no region. Amazon's service for roles accepts it, and the bucket's own
// region is then looked up.
const noRegion = "aws-global"

// loadConfig reads the environment and the files in ~/.aws, as Amazon's own tools do.
func (s *Store) loadConfig() (aws.Config, error) {
	client := awshttp.NewBuildableClient().WithTransportOptions(func(transport *http.Transport) {
		transport.MaxIdleConnsPerHost = 2 * parallelism
		transport.DisableCompression = true // an object is read as it was stored
		transport.DialContext = s.dial
	})
	options := []func(*config.LoadOptions) error{
		config.WithHTTPClient(client),
		config.WithDefaultRegion(noRegion),
		config.WithEC2IMDSClientEnableState(instanceRoleState()),
		config.WithLogger(logging.Nop{}),
	}
	loaded, err := config.LoadDefaultConfig(context.Background(), options...)
	if err == nil && loaded.BaseEndpoint != nil {
		// The loader sets up roles before it reads the endpoint, and would ask Amazon for another server's role.
		options = append(options, askForRolesAt(loaded.BaseEndpoint)...)
		loaded, err = config.LoadDefaultConfig(context.Background(), options...)
	}
	if err != nil {
		return loaded, fmt.Errorf("cannot read the AWS configuration: %w", err)
	}
	return loaded, nil
}

// askForRolesAt gives the service for roles an endpoint, unless it has one of its own.
func askForRolesAt(endpoint *string) []func(*config.LoadOptions) error {
	redirect := func(client *sts.Client) *sts.Client {
		return sts.New(client.Options(), func(o *sts.Options) { o.BaseEndpoint = cmp.Or(o.BaseEndpoint, endpoint) })
	}
	return []func(*config.LoadOptions) error{
		config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) {
			if client, ok := o.Client.(*sts.Client); ok {
				o.Client = redirect(client)
			}
		}),
		config.WithWebIdentityRoleCredentialOptions(func(o *stscreds.WebIdentityRoleOptions) {
			if client, ok := o.Client.(*sts.Client); ok {
				o.Client = redirect(client)
			}
		}),
	}
}

// instanceRoleState allows asking for an EC2 instance's role only if the user says that there is one. Outside EC2,
// whoever answers at the metadata address is a stranger.
func instanceRoleState() imds.ClientEnableState {
	if strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "false") {
		return imds.ClientEnabled
	}
	return imds.ClientDisabled
}

// endpointOf returns the server's address. The environment comes before the files, and in each a setting for S3
// comes before one for all services.
func endpointOf(loaded aws.Config) (*url.URL, error) {
	var inEnvironment, inFiles string
	for _, source := range loaded.ConfigSources {
		switch source := source.(type) {
		case config.EnvConfig:
			forS3, _, _ := source.GetServiceBaseEndpoint(context.Background(), "S3") // it never fails
			inEnvironment = cmp.Or(forS3, source.BaseEndpoint)
		case config.SharedConfig:
			forS3, _, _ := source.GetServiceBaseEndpoint(context.Background(), "S3")
			inFiles = cmp.Or(forS3, source.BaseEndpoint)
		}
	}
	endpoint, err := url.Parse(cmp.Or(inEnvironment, inFiles, "https://s3.amazonaws.com"))
	isWeb := err == nil && (endpoint.Scheme == "http" || endpoint.Scheme == "https")
	if !isWeb || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("AWS_ENDPOINT_URL, or endpoint_url in the AWS config file, must be a scheme and a host, " +
			"such as https://s3.example.com")
	}
	return endpoint, nil
}

// connect sets the client that signs its requests for a region. It makes no request.
func (s *Store) connect(region string) error {
	endpoint, err := endpointOf(s.config)
	if err != nil {
		return err
	}
	if region == noRegion {
		region = ""
	}
	s.client, err = minio.New(endpoint.Host, &minio.Options{
		Creds:      credentials.New(provider{s.config.Credentials}),
		Secure:     endpoint.Scheme == "https",
		Transport:  s.config.HTTPClient.(*awshttp.BuildableClient).GetTransport(), // loadConfig gave it this type
		Region:     region,
		MaxRetries: s.quickTries,
	})
	return err
}

// provider hands the client the credentials that Amazon's loader has found.
type provider struct{ source aws.CredentialsProvider }

func (p provider) Retrieve() (credentials.Value, error) {
	found, err := p.source.Retrieve(context.Background())
	return credentials.Value{
		AccessKeyID:     found.AccessKeyID,
		SecretAccessKey: found.SecretAccessKey,
		SessionToken:    found.SessionToken,
		SignerType:      credentials.SignatureV4,
	}, err
}

func (p provider) RetrieveWithCredContext(*credentials.CredContext) (credentials.Value, error) {
	return p.Retrieve()
}

// IsExpired is always true, since the source keeps the credentials and renews them in time.
func (provider) IsExpired() bool { return true }
